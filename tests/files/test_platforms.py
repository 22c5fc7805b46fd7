"""Each platform's export, in the shapes that its own docs or exporter give."""

import json
import lzma
import zipfile

import pytest

from hubbub.files.posts import Choices, open_posts

EPOCH, ISO, OLD_STYLE = 1710513000, "2024-03-15T14:30:00Z", "Fri Mar 15 14:30:00 +0000 2024"
PUBLIC = "https://www.w3.org/ns/activitystreams#Public"
URI = "at://did:plc:abc/app.bsky.feed.post/9"


@pytest.fixture
def opened(tmp_path):
    def open_as(content, name="posts.json", **choices):
        text = content if isinstance(content, str) else json.dumps(content, indent=1)
        (tmp_path / name).write_text(text, encoding="utf-8")
        return open_posts(tmp_path / name, Choices(**choices))

    return open_as


def lines(*values):
    return "".join(json.dumps(value) + "\n" for value in values)


def x_post(id, name, text, **more):
    user = {
        "result": {"core": {"screen_name": name, "created_at": "Mon May 02 08:00:00 +0000 2011"}}
    }
    legacy = {"created_at": OLD_STYLE, "full_text": text} | more.pop("legacy", {})
    return {"rest_id": id, "core": {"user_results": user}, "legacy": legacy, **more}


def skeet(text="late", uri=URI, handle="ana", **more):
    record = {"text": text, "createdAt": ISO}
    return {"uri": uri, "author": {"handle": handle}, "record": record, **more}


def status(**more):
    usual = {"uri": "9", "created_at": ISO, "content": "<p>late</p>", "spoiler_text": ""}
    return usual | {"account": {"acct": "ana"}, "visibility": "public"} | more


def mangled(text):
    return text.encode().decode("latin-1")


LONG = {"note_tweet_results": {"result": {"text": "late"}}}
ONE_POST = {
    "X, a long post": ({"item_id": "9", "data": x_post("9", "ana", "la…", note_tweet=LONG)}, "9"),
    "TikTok's site": (
        {"data": {"id": "9", "desc": "late", "createTime": str(EPOCH), "author": "ana"}},
        "9",
    ),
    "TikTok's comments": (
        {
            "data": {"cid": "9", "aweme_id": "1", "text": "late", "create_time": EPOCH}
            | {"user": {"unique_id": "ana"}}
        },
        "9",
    ),
    "TikTok's API": (
        {
            "data": {
                "videos": [
                    {"id": 9, "video_description": "late", "create_time": EPOCH, "username": "ana"}
                ]
            }
        },
        "9",
    ),
    "Instagram": (
        {
            "item_id": "9",
            "data": {"code": "9", "taken_at": EPOCH, "caption": {"text": "late", "created_at": 1}}
            | {"user": {"username": "ana"}, "music_metadata": {"display_artist": "band"}},
        },
        "9",
    ),
    "Instaloader": (
        {
            "node": {"shortcode": "9", "taken_at_timestamp": EPOCH, "owner": {"username": "ana"}}
            | {"edge_media_to_caption": {"edges": [{"node": {"text": "late"}}]}}
        },
        "9",
    ),
    "YouTube's search": (
        {
            "items": [
                {
                    "id": {"videoId": "9"},
                    "snippet": {"title": "late", "publishedAt": ISO, "channelTitle": "ana"},
                }
            ]
        },
        "9",
    ),
    "YouTube's HTML": (
        [
            {
                "id": "9",
                "snippet": {
                    "textDisplay": "<b>late</b>",
                    "publishedAt": ISO,
                    "authorDisplayName": "ana",
                },
            }
        ],
        "9",
    ),
    "CrowdTangle's API": (
        {
            "result": {
                "posts": [
                    {
                        "platformId": "9",
                        "postUrl": "u",
                        "date": "2024-03-15 14:30:00",
                        "message": "late",
                    }
                    | {"account": {"handle": "ana"}}
                ]
            }
        },
        "9",
    ),
    "Telegram": (
        {
            "id": 5,
            "messages": [
                {
                    "id": 1,
                    "type": "service",
                    "action": "pin_message",
                    "date_unixtime": "1",
                    "text": "",
                },
                {
                    "id": 2,
                    "type": "message",
                    "date": "2024-03-15T17:30:00",
                    "date_unixtime": str(EPOCH),
                }
                | {"from": "ana", "text": ["la", {"type": "bold", "text": "te"}]},
            ],
        },
        "5/2",
    ),
    "Facebook's comments": (
        {
            "comments_v2": [
                {"timestamp": EPOCH, "data": [{"comment": {"comment": "late", "author": "ana"}}]}
            ]
        },
        None,
    ),
    "twint": (
        lines(
            {
                "id": 9,
                "created_at": "2024-03-15 15:30:00 Mitteleuropäische Zeit",
                "date": "2024-03-15",
            }
            | {
                "time": "15:30:00",
                "timezone": "+0100",
                "username": "ana",
                "name": "A",
                "tweet": "late",
            }
        ),
        "9",
    ),
    "Bluesky's SDK": (
        {
            "posts": [
                skeet() | {"record": {"text": "late", "created_at": ISO}, "indexed_at": "2025"}
            ]
        },
        URI,
    ),
    "Instagram's grid": (
        {"code": "9", "pk": str((EPOCH - 1_314_220_021) * 1000 << 23), "caption": {"text": "late"}}
        | {"user": {"username": "ana"}},
        "9",
    ),
    "YouTube's playlist": (
        {
            "snippet": {"title": "late", "publishedAt": "2025-01-01", "channelTitle": "bo"}
            | {"videoOwnerChannelTitle": "ana", "resourceId": {"videoId": "9"}},
            "contentDetails": {"videoPublishedAt": ISO},
        },
        "9",
    ),
    "Telegram, by way of floats": (
        {
            "id": 5.0,
            "messages": [
                {"id": 2.0, "type": "message", "date": ISO, "from": "ana", "text": "late"}
            ],
        },
        "5/2",
    ),
    "Mastodon, quoting": (
        status(content='<p class="quote-inline">RE: <a href="u">u</a></p><p>late</p>'),
        "9",
    ),
    "a wrapper of its own": ({"query": "ferry", "found": [status()]}, "9"),
}


@pytest.mark.parametrize("name", ONE_POST)
def test_one_post_in_each_shape(opened, name):
    content, id = ONE_POST[name]
    posts = opened(content).table().posts
    assert posts.select("text", "id", "author").rows() == [("late", id, "ana")]
    assert posts["time"].dt.epoch("s").to_list() == [EPOCH]


V1 = {"id_str": "9", "created_at": OLD_STYLE, "user": {"screen_name": "ana"}, "text": "so true"}
QUOTED_V1 = V1 | {"id_str": "8", "user": {"screen_name": "bo"}, "text": "late"}
VIEW = {"uri": "8", "author": {"handle": "bo"}, "value": {"text": "late"}}
SNSCRAPE = {"_type": "Tweet", "url": "u", "date": ISO}


@pytest.mark.parametrize(
    "content",
    [
        V1 | {"quoted_status": QUOTED_V1},
        V1 | {"retweeted_status": V1 | {"quoted_status": QUOTED_V1}},
        {
            "data": [
                {"id": "9", "text": "so", "referenced_tweets": [{"type": "quoted", "id": "8"}]}
            ],
            "includes": {
                "tweets": [{"id": "8", "text": "late", "author_id": "2"}],
                "users": [{"id": "2", "username": "bo"}],
            },
        },
        x_post(
            "9", "ana", "so", quoted_status_result={"result": {"tweet": x_post("8", "bo", "late")}}
        ),
        SNSCRAPE
        | {
            "rawContent": "so",
            "quotedTweet": {"id": 8, "rawContent": "late", "user": {"username": "bo"}},
        },
        skeet("so", embed={"record": VIEW}),
        skeet("so", embed={"record": {"record": VIEW}, "media": {}}),
        status(quote={"quoted_status": status(uri="8", account={"acct": "bo"})}),
    ],
)
def test_a_quoted_post_gets_columns_of_its_own(opened, content):
    rows = opened(content).table().rows
    assert rows.select("quoted_id", "quoted_author", "quoted_text").rows() == [("8", "bo", "late")]


def test_a_bluesky_repost_has_its_own_author_time_and_id(opened):
    reason = {"by": {"handle": "bo"}, "indexedAt": "2024-04-01T00:00:00Z"}
    feed = [{"post": skeet()}, {"post": skeet(), "reason": reason}]
    posts = opened({"feed": feed}).table().posts
    assert posts.select("text", "author").rows() == [("late", "ana"), ("late", "bo")]
    assert (posts["time"].dt.month().to_list(), posts["id"].n_unique()) == ([3, 4], 2)


def test_only_blueskys_posts_are_taken_from_the_jetstream(opened):
    def event(collection, **record):
        commit = {"collection": collection, "rkey": "9", "record": {"createdAt": ISO, **record}}
        return {"did": "did:plc:abc", "time_us": 1, "kind": "commit", "commit": commit}

    others = [event("app.bsky.feed.like")] * 300 + [event("social.psky.chat.message", text="hi")]
    file = opened(lines(*others, event("app.bsky.feed.post", text="late")))
    assert file.table().posts.select("text", "id").rows() == [("late", URI)]
    assert file.report.rejected == 301


def test_mastodons_private_messages_are_never_posts(opened):
    def activity(text, to, cc):
        note = {"published": ISO, "attributedTo": "ana", "content": text, "to": to, "cc": cc}
        return {"type": "Create", "actor": "ana", "object": note | {"summary": "Ferries"}}

    items = [
        activity("direct", ["bo"], []),
        activity("followers only", ["ana/followers"], ["bo"]),
        activity("unlisted", ["ana/followers"], [PUBLIC]),
        activity("public", "as:Public", []),
    ]
    file = opened({"orderedItems": items})
    assert file.table().posts["text"].to_list() == ["Ferries\n\nunlisted", "Ferries\n\npublic"]
    assert "direct or followers-only" in file.report.rejections[0][1]
    kinds = ["direct", "private", "unlisted", "public"]
    statuses = [status(visibility=kind, content=kind, spoiler_text="Ferries") for kind in kinds]
    assert opened(statuses, "api.json").table().posts["text"].equals(file.table().posts["text"])


def test_a_whole_telegram_account_gives_no_private_chats(opened):
    def chat(id, type):
        message = {"id": 1, "type": "message", "date": "2024-03-15T14:30:00", "from": "ana"}
        return {"id": id, "name": type, "type": type, "messages": [message | {"text": type}]}

    account = {
        "chats": {"list": [chat(1, "personal_chat"), chat(2, "public_channel")]},
        "left_chats": {"list": [chat(3, "private_group")]},
    }
    table = opened(account).table()
    assert table.posts["id"].to_list() == ["2/1", "3/1"]
    assert table.rows["chat.name"].to_list() == ["public_channel", "private_group"]
    assert opened(chat(1, "personal_chat")).table().rows.height == 1


def test_replies_are_posts_in_any_json(opened):
    reply = {"id": 2, "body": "so true", "replies": [{"id": 3, "body": "no", "replies": []}]}
    table = opened([{"id": 1, "body": "late again", "replies": [reply]}]).table()
    assert table.posts["id"].to_list() == ["1", "2", "3"]


def test_metas_downloads_are_not_garbled(opened):
    message = {"sender_name": mangled("Zoë"), "timestamp_ms": EPOCH * 1000}
    texts = ["à bientôt", "❤", "Привет", "plain"]
    table = opened({"messages": [message | {"content": mangled(text)} for text in texts]}).table()
    assert table.posts.select("text", "author").rows() == [(text, "Zoë") for text in texts]
    assert table.rows["content"].to_list() == list(map(mangled, texts))


def test_an_archives_long_posts_are_whole(tmp_path):
    short = ["@bo Fish &amp; chips were… https://t.co/a", "Fish for tea", "The second part of…"]
    whole = ["The second part of the thread", "Fish & chips were cold"]
    tweets = [
        {"tweet": {"id_str": str(n), "created_at": OLD_STYLE, "full_text": text}}
        for n, text in enumerate(short)
    ]
    notes = [
        {"noteTweet": {"createdAt": "2024-03-15T14:29:59.000Z", "core": {"text": text}}}
        for text in whole
    ]
    with zipfile.ZipFile(tmp_path / "x.zip", "w") as archive:
        archive.writestr("data/tweets.js", "window.YTD.tweets.part0 = " + json.dumps(tweets))
        archive.writestr("data/note-tweet.js", "window.YTD.note_tweet.part0 = " + json.dumps(notes))
    table = open_posts(tmp_path / "x.zip").table()
    assert table.posts["text"].to_list() == ["@bo " + whole[1], short[1], whole[0]]
    assert table.rows["full_text"].to_list() == short


@pytest.mark.parametrize(
    "stamp",
    [
        "15/03/2024, 14:30 - ",
        "3/15/24, 2:30\u202fPM - ",
        "15/3/2024 2:30 p.\xa0m. - ",
        "15.03.2024, 14:30 - ",
        "[15/03/2024, 14:30:00] ",
        "\u200e[3/15/24, 2:30:00 PM] ",
        "[15.3.2024 klo 14.30.00] ",
        "2024/3/15 下午2:30 - ",
        "2024-03-15, 2:30 p.m. - ",
    ],
)
def test_whatsapp_in_each_phones_spelling(opened, stamp):
    said = [
        'Bo changed the subject to "a: b"',
        "Ferry: \u200eMessages are encrypted",
        "Ana: late: again\n\nand cold",
    ]
    file = opened("".join(f"{stamp}{line}\r\n" for line in said), "_chat.txt")
    posts = file.table().posts
    assert posts.select("text", "author", "line").rows() == [("late: again\n\nand cold", "Ana", 3)]
    assert (posts["time"].dt.epoch("s")[0], file.report.rejected) == (EPOCH, 2)


def test_tables_of_reddits_submissions_keep_their_titles(opened):
    rows = "title,score,comms_num,body\nLate,1,0,again\nCold,1,0,\nGone,1,0,[removed]\n"
    file = opened(rows, "posts.csv")
    assert file.table().posts["text"].to_list() == ["Late\n\nagain", "Cold", "Gone"]
    assert file.chosen["text"] == "title + body"
    assert opened(rows, "posts.csv", text="title").table().posts["text"][0] == "Late"
    comments = "title,subreddit,parent_id,body\nLate,ferries,t3_a,so true\n"
    assert opened(comments, "posts.csv").table().posts["text"].to_list() == ["so true"]


def test_qualtrics_says_its_zone(opened):
    zone = '"{""ImportId"":""startDate"",""timeZone"":""America/Denver""}",{}'
    rows = f"StartDate,Q1\nStart Date,How was it?\n{zone}\n2024-03-15 08:30:00,late again today\n"
    assert opened(rows, "a.csv").table().posts["time"].dt.epoch("s").to_list() == [EPOCH]


def test_label_studios_questions_stay_apart(opened):
    def task(**answers):
        results = [{"from_name": name, "value": {"choices": [answers[name]]}} for name in answers]
        return {"data": {"text": "so late"}, "annotations": [{"result": results}]}

    file = opened([task(mood="bad", topic="delay"), task(topic="food")])
    rows = file.table().rows
    assert rows.select("mood", "topic").rows() == [("bad", "delay"), (None, "food")]
    assert (file.label_column, "label" in rows.columns) == ("mood", False)


def test_prodigy_labels_only_what_was_accepted(opened):
    tasks = [{"label": "LATE", "answer": answer} for answer in ("accept", "reject", "ignore")]
    tasks.append({"accept": ["LATE", "COLD"], "answer": "accept"})
    rows = opened(lines(*({"text": "a"} | task for task in tasks))).table().rows
    assert rows["label"].to_list() == ["LATE", None, None, '["LATE", "COLD"]']
    assert rows["label_as_exported"].to_list() == [None, "LATE", "LATE", None]


def test_fasttext_labels_leave_the_text(opened):
    text = "__label__a __label__b late, again\n__label__2 , cold\nwet __label__a\n"
    assert opened(text, "posts.train").table().rows.rows() == [
        ("late, again", '["a","b"]'),
        ("cold", "2"),
        ("wet", "a"),
    ]


def test_fasttext_in_a_file_that_is_named_csv(opened):
    rows = opened("__label__a late, again\n__label__b cold\n", "posts.csv").table().rows
    assert rows.rows() == [("late, again", "a"), ("cold", "b")]


def test_prodigys_numbered_options_go_by_their_text(opened):
    task = {"text": "a", "options": [{"id": 0, "text": "Late"}], "accept": [0], "answer": "accept"}
    assert opened(lines(task)).table().rows["label"].to_list() == ["Late"]


def test_instaloaders_folder(tmp_path):
    def save(name, kind, node):
        content = json.dumps({"node": node, "instaloader": {"node_type": kind}})
        (tmp_path / f"{name}.json.xz").write_bytes(lzma.compress(content.encode()))

    for code in "ab":
        save(code, "Post", {"shortcode": code, "taken_at_timestamp": EPOCH, "caption": "late"})
        (tmp_path / f"{code}.txt").write_text("late")
        (tmp_path / f"{code}_location.txt").write_text("Oban")
    save("ferries_1", "Profile", {"username": "ferries", "biography": "boats"})
    file = open_posts(tmp_path)
    assert file.table().posts.select("id", "text").rows() == [("a", "late"), ("b", "late")]
    assert "Profile" in file.report.rejections[0][1]


def test_each_videos_comments_under_its_id(opened):
    def thread(id):
        comment = {"id": id, "snippet": {"textOriginal": "late", "publishedAt": ISO}}
        return {"id": id, "snippet": {"topLevelComment": comment}}

    videos = {"a": [thread("1"), thread("2")], "b": [thread("3")]}
    assert opened(videos).table().posts["id"].to_list() == ["1", "2", "3"]


@pytest.mark.parametrize(
    "holding",
    [
        lambda reply: {"answers": [reply]},
        lambda reply: {"comments": {"data": [reply]}},
    ],
)
def test_replies_under_other_names(opened, holding):
    posts = [{"id": 1, "message": "late"} | holding({"id": 2, "message": "so true"})]
    assert opened(posts).table().posts["text"].to_list() == ["late", "so true"]


def test_reddit_as_a_script_saved_it(opened):
    comment = {"comment_id": "c", "body": "so true", "username": "bo", "created_utc": EPOCH}
    assert opened([comment]).table().posts.select("id", "author").rows() == [("c", "bo")]
    post = {"title": "Late", "selftext": "again", "created_utc": EPOCH, "comments": [comment]}
    assert opened([post]).table().posts["text"].to_list() == ["Late\n\nagain", "so true"]
    texts = opened([{"title": "Late", "selftext": "again"}]).table().posts["text"]
    assert texts.to_list() == ["Late\n\nagain"]
