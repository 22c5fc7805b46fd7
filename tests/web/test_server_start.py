import os


def test_the_first_post_waits_for_nothing_that_it_does_not_need(serve, made_up, tmp_path):
    made_up.drop("author").write_csv(tmp_path / "posts.csv")
    listing = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    with (tmp_path / "imports").open("wb") as log:
        server = serve("posts.csv", "--encoder", "none", env=listing, stderr=log)
    task = {"name": "Opinion", "classes": [{"name": "for"}, {"name": "against"}]}
    server.api.post("tasks", json=task).raise_for_status()
    assert server.api.post("tasks/1/round", json={"page": "a"}).json()["fresh"]
    imported = {line.split()[-1] for line in (tmp_path / "imports").read_text("utf-8").splitlines()}
    assert "fastapi" in imported
    heavy = "pandas.", "sklearn.", "scipy.sparse.", "scipy.special.", "jinja2.", "onnxruntime."
    heavy += ("pyarrow.compute",)
    assert not [name for name in imported if name.startswith(heavy)]
