// Which part of a date comes first: the options of a menu, and the choices that each stands for.

export const DATE_ORDERS = [["day", "Day first: 31/01/24"], ["month", "Month first: 01/31/24"], ["year", "Year first: 24/01/31"]];

export const orderChoices = (order) => ({ day_first: { day: true, month: false }[order], year_first: order === "year" || undefined });

export const chosenOrder = ({ day_first: day, year_first: year }) => (year ? "year" : ({ true: "day", false: "month" }[day] ?? ""));
