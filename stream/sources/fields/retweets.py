"""X's second API cuts a retweet's text, and gives the whole tweet elsewhere in the answer."""

from collections.abc import Mapping
from typing import Any

from wordtide.stream.sources.fields.choice import plain_name


def is_list(path: str) -> bool:
    """Whether the field lists a tweet's references, and is no text itself even if spelled out."""
    return plain_name(path).endswith("referencedtweets")


def join_included(answer: Mapping[str, Any]) -> dict[str, Any]:
    """The answer with each included tweet written into the references to it."""
    includes, data = answer.get("includes"), answer.get("data")
    listed = _objects(includes.get("tweets")) if isinstance(includes, dict) else []
    tweets = {str(tweet.get("id")): tweet for tweet in listed}

    def joined(tweet: Any) -> Any:
        references = _objects(tweet.get("referenced_tweets")) if isinstance(tweet, dict) else []
        whole = [tweets.get(str(reference.get("id")), {}) | reference for reference in references]
        return tweet | {"referenced_tweets": whole} if whole else tweet

    return {**answer, "data": [*map(joined, data)] if isinstance(data, list) else joined(data)}


def retweeted_text(references: object) -> Any:
    for tweet in _objects(references):
        if tweet.get("type") == "retweeted":
            note = tweet.get("note_tweet")
            return (note if isinstance(note, dict) else tweet).get("text")
    return None


def _objects(value: object) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
