"""The methods paragraphs. Every sentence is made from the figures' `Basis`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from importlib.metadata import version

from hubbub.plurals import counted
from hubbub.report import statements
from hubbub.report.basis import UNCORRECTED, AgreementNote, Basis, BatchNote, PostsNote, SampleNote
from hubbub.report.wording import day_text, listed

_WHY_UNCORRECTED = {
    "none": "was not audited",
    "unfinished": "has an audit that is not finished",
    "stale": "has an audit that is stale, because classes changed after it was labelled",
}
Audited = Sequence[tuple[Basis, SampleNote]]


def methods(posts: PostsNote, bases: Sequence[Basis], zone: str) -> list[str]:
    """Paragraphs on the posts and the teaching, on each cascade's audit, and on the estimates."""
    paragraphs = [[*_posts(posts, zone), *map(_teaching, bases), *_counting(bases)]]
    audited = [(basis, basis.sample) for basis in bases if basis.sample]
    for cascade in dict.fromkeys(basis.cascade for basis, _ in audited):
        tasks = [(basis, sample) for basis, sample in audited if basis.cascade == cascade]
        paragraphs += [[*_drawing(tasks, zone)], [*_coding(tasks)]]
        paragraphs += [[*_grounds(basis, sample)] for basis, sample in tasks]
    paragraphs.append([_unaudited(basis) for basis in bases if basis.sample is None])
    if audited:
        paragraphs.append([*_estimation(audited)])
    return [" ".join(sentences) for sentences in paragraphs if sentences]


def _posts(posts: PostsNote, zone: str) -> Iterator[str]:
    comma = "," if posts.span else ""
    yield f"We analysed {statements.lead(posts, zone)}{comma} with Hubbub {version('hubbub')}."
    if posts.are_made_up:
        yield "The posts are made up, for practice."
    if posts.excluded:
        yield f"We excluded {posts.excluded:,} more."
    if posts.erased:
        yield f"Another {posts.erased:,} had been erased."
    if posts.uncounted:
        yield f"We did not count {counted(posts.uncounted, 'row')} with no text or a repeated post."
    if posts.texts < posts.included:
        yield (
            f"Retweets and duplicates were grouped, giving {posts.texts:,} distinct texts, and a "
            "label on one post covered its group."
        )


def _teaching(basis: Basis) -> str:
    """Of the model that the figures rest on: for audited ones, as it was at the last draw."""
    subject = f"For “{basis.task}”, shares are of {basis.of}"
    model = basis.sample.model if basis.sample else basis.model
    if model is None and basis.sample and basis.sample.has_model:
        return f"{subject}; its audit was drawn with {statements.model_name(model)}."
    if model is None:
        when = "had been taught when the audit was drawn" if basis.sample else "was taught"
        return f"{subject}; no classifier {when}."
    when = " by the audit's last draw" if basis.sample else ""
    if model.outside:
        text = f"{subject}; the outside model “{model.outside}” had predicted "
        if not model.gaps:
            return f"{text}all {model.predicted:,} posts in its pool{when}."
        student = statements.rival_text(replace(model, rival="student"))
        return (
            f"{text}{model.predicted:,} posts in its pool{when}, and the other {model.gaps:,} "
            f"were predicted by {student}."
        )
    name, lesson = statements.model_name(model), statements.lesson(model)
    return f"{subject}; {name} was taught with {lesson}{when}."


def _counting(bases: Sequence[Basis]) -> Iterator[str]:
    if several := [f"“{basis.task}”" for basis in bases if basis.multilabel]:
        yield (
            f"In {listed(several)} a post could have several classes or none; each class, and each "
            "pair of classes, was estimated by itself."
        )
    if any(basis.count == "authors" for basis in bases):
        yield "In each group, each author's posts share a weight of one" + (
            ", before any task has sorted them." if any(len(b.path) > 1 for b in bases) else "."
        )
    yield from dict.fromkeys(filter(None, map(statements.uncounted, bases)))


def _unaudited(basis: Basis) -> str:
    return (
        f"“{basis.task}” {_WHY_UNCORRECTED[basis.status.state]}, so its figures are the "
        "classifier's uncorrected counts, whose error is unknown."
    )


def _drawing(tasks: Audited, zone: str) -> Iterator[str]:
    def batch_text(batch: BatchNote) -> str:
        text = (f"{batch.size:,} " if len(batches) > 1 else "") + f"on {day_text(batch.at, zone)}"
        text += f", cut short from {batch.planned:,}" if batch.size < batch.planned else ""
        text += f", spread evenly by {batch.spread}" if batch.spread else ""
        text += f", aimed also at shares of {batch.aim}" if batch.aim else ""
        return text + (f", only from posts: {batch.only_from}" if batch.only_from else "")

    batches = max((sample.batches for _, sample in tasks), key=len)
    drawn = sum(batch.size for batch in batches)
    yield (
        f"To audit {listed([f'“{basis.task}”' for basis, _ in tasks])}, "
        f"{counted(drawn, 'distinct text')} {'was' if drawn == 1 else 'were'} "
        f"drawn at random{f' in {len(batches)} batches:' if len(batches) > 1 else ''} "
        f"{'; '.join(map(batch_text, batches))}."
    )
    unsure = " or a classifier was unsure of it" * any(sample.has_model for _, sample in tasks)
    yield f"Each text's chance was known, and was higher if it was often repeated{unsure}."
    if any(len(basis.path) > 1 for basis, _ in tasks):
        yield (
            "Posts that an early stage rejected could be drawn too, and each was followed down "
            "the cascade by the coder's own answers."
        )


def _coding(tasks: Audited) -> Iterator[str]:
    coders = {coder for _, sample in tasks for coder in sample.coders}
    yield (
        f"The sample was labelled by {counted(len(coders), 'coder')} with no prediction in "
        "sight, and from then on neither its posts nor their duplicates could be used in teaching."
    )
    unsure = [
        f"{counted(sample.cant_tell, 'post')} for “{basis.task}”"
        for basis, sample in tasks
        if sample.cant_tell
    ]
    if unsure:
        yield f"“Can't tell” was kept as an outcome of its own ({listed(unsure)})."
    for basis, sample in tasks:
        if sample.agreement.posts:
            yield _agreement(basis.task, sample.agreement, sample.by_class)
        if sample.is_vouched:
            yield (
                f"The classes of “{basis.task}” were edited after labelling began; the analyst "
                "judged that the earlier answers still held."
            )


def _agreement(task: str, agreement: AgreementNote, by_class: dict[str, AgreementNote]) -> str:
    alpha = "undefined" if agreement.alpha is None else f"{agreement.alpha:.2f}"
    text = (
        f"For “{task}”, a second coder labelled {agreement.posts:,} blind and agreed on "
        f"{agreement.agreed:,} (Krippendorff's alpha {alpha}"
    )
    if alphas := [each.alpha for each in by_class.values() if each.alpha is not None]:
        text += f" for whole sets of classes, and {min(alphas):.2f} to {max(alphas):.2f} by class"
    text += ")"
    if disputed := agreement.posts - agreement.agreed:
        if not agreement.unsettled:
            text += "; every disagreement was settled"
        elif settled := disputed - agreement.unsettled:
            text += f"; {settled:,} of {disputed:,} disagreements were settled, and in the rest "
            text += "the first answer stands"
        else:
            text += "; where they differed, the first answer stands"
    return text + "."


def _grounds(basis: Basis, sample: SampleNote) -> Iterator[str]:
    if basis.kind == UNCORRECTED:
        yield (
            f"None of the posts reported for “{basis.task}” had a chance of being drawn, so its "
            "shares are the classifier's uncorrected counts, whose error is unknown."
        )
    else:
        among = f", of the {basis.status.labels:,} in its whole pool" if basis.is_filtered else ""
        labels = counted(basis.labels, "audited text")
        yield f"The shares of “{basis.task}” rest on {labels}{among}."
        if basis.is_searched:
            yield statements.IF_SEARCH_IS_BLIND
        if basis.unaudited:
            yield (
                f"{counted(basis.unaudited, 'post')} had no chance of being drawn, for instance by "
                "being added later; figures that include them are marked, and their intervals "
                "allow those posts to be in any class."
            )
    if sample.waiting:
        yield f"A further batch of {sample.waiting:,} is unfinished, and takes no part."
    if sample.dropped:
        yield f"Of those drawn, {sample.dropped:,} fell outside its pool, and took no part."
    if sample.stand_ins:
        yield (
            f"We later excluded or filtered out {sample.stand_ins:,} of those drawn; the answers "
            "still stand for any such posts that remain."
        )
    if sample.lost:
        yield f"{statements.erasures(sample.lost)}."
    if sample.is_retaught:
        yield (
            "Its classifier changed between batches, so each audit post was set against a "
            "prediction made before that post was drawn."
        )
    if sample.changes:
        changed = statements.changes_text({basis.task: sample.changes})
        yield f"After the last draw {changed}, which moves no audited figure."
    yield statements.accuracy_caption(basis).removesuffix(" Teach it, then draw another batch.")


def _estimation(tasks: Audited) -> Iterator[str]:
    if assisted := [f"“{basis.task}”" for basis, sample in tasks if sample.has_model]:
        which = "" if len(assisted) == len(tasks) else f" of {listed(assisted)}"
        yield (
            f"Audited shares{which} are model-assisted estimates: the classifier's probabilities, "
            "recalibrated on the audit, were summed over all posts and corrected by their errors "
            "on the audit, weighted by each post's chance of being drawn. Teaching labels served "
            "only as predictions."
        )
    if mixed := [f"“{basis.task}”" for basis, sample in tasks if sample.is_mixed]:
        yield (
            f"For {listed(mixed)}, that recalibration mixed the outside model's predictions with "
            "those of Hubbub's own, as far as the audit bore each out."
        )
    if plain := [f"“{basis.task}”" for basis, sample in tasks if not sample.has_model]:
        yield (
            f"Shares of {listed(plain)} are those of the audit's answers, weighted by each post's "
            "chance of being drawn."
        )
    yield (
        "Intervals are 95% score intervals for a ratio of two estimated totals. They cover "
        "sampling error only: not coders' errors, nor whatever the collection missed."
    )
    if any(basis.is_smoothed for basis, _ in tasks):
        yield (
            "Breakdowns are the exception: they are smoothed by a hierarchical model, in which the "
            "classifier's bias in each period or group is a random effect. Theirs are posterior "
            "intervals, which hold on average over the groups and not for each."
        )
