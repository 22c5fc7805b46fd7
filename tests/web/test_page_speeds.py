"""Choosing the accurate model in the browser."""

import re

from playwright.sync_api import expect

from hubbub import Project


def test_a_fast_task_is_offered_the_accurate_model(serve, page, made_up, tiny, tmp_path):
    with Project(tmp_path / "town.hubbub", encoder=tiny) as project:
        project.add_posts(made_up[:400], text="text")
        codebook = {"against": "Calls the charge a scam.", "for": "Wants cleaner air."}
        project.add_task("Opinion", codebook, accurate=False)
    server = serve(project.path)
    page.goto(server.link)
    page.goto(f"{server.address}/#/teach/1")
    offer = page.get_by_role("button", name="Make it more accurate")
    offer.click()
    expect(page.get_by_role("dialog")).to_contain_text(re.compile("takes: (about|already)"))
    page.get_by_role("button", name="Read the posts").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    expect(offer).to_have_count(0)

    page.goto(f"{server.address}/#/report/1")
    expect(page.locator(".report")).to_contain_text("in its accurate mode")
    page.goto(f"{server.address}/#/teach/1")
    page.get_by_role("button", name="Settings").click()
    expect(page.get_by_role("radio", name="Accurate")).to_be_checked()
    page.get_by_role("radio", name="Fast").check()
    page.get_by_role("button", name="Save").click()
    expect(offer).to_be_visible()


def test_the_server_refuses_an_accurate_model_as_python_does(serve, made_up, tiny, tmp_path):
    with Project(tmp_path / "town.hubbub", encoder=tiny) as project:
        project.add_posts(made_up[:50], text="text")
        project.add_task("Opinion", ["against", "for"], accurate=False)
    reply = serve(project.path).api.patch("tasks/1", json={"method": "nb", "accurate": True})
    assert reply.status_code == 400 and "needs an encoder" in reply.text
    with Project(project.path) as reopened:
        assert reopened.task().outline.method == "default"
