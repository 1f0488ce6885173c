"""The names under which well-known sources keep each part of a message."""

# In order of preference. Case, spaces, hyphens and underscores do not matter. A name belongs here
# only if it seldom means anything else, since each record falls back on the next that it fills.
WELL_KNOWN = {
    "text": """
        retweeted_status.extended_tweet.full_text retweeted_status.note_tweet.text
        retweeted_status.full_text retweeted_status.text retweeted_tweet.raw_content
        retweeted_tweet.content retweet_text referenced_tweets data.referenced_tweets reblog.content
        note_tweet.text data.note_tweet.text note_tweet.core.text extended_tweet.full_text full_text
        text data.text commit.record.text payload.record.text record.text tweet.full_text selftext
        body raw_content content contents message tweet tweet_text comment comment_text review
        review_text post post_text article_text article_body body_text article hit_sentence abstract
        sentence string_map_data.comment.value media.title""",
    "title": "title headline review_title review_headline article_title post_title",
    "time": """
        time_us payload.time created_utc date_unixtime timestamp_ms timestamp_utc created_at_utc
        date_utc date_gmt created_at data.created_at record.created_at tweet.created_at
        note_tweet.created_at timestamp @timestamp ts datetime time published_at published posted_at
        created creation_timestamp media.creation_timestamp string_map_data.time.timestamp
        commit.record.created_at payload.record.created_at date pub_date publish_date year""",
    "id": """
        id_str id data.id tweet.id_str message_id tweet_id client_msg_id uri commit.rkey
        payload.rkey""",
    "author": """
        author_id author.id author.did author data.author_id did payload.did account.acct account.id
        user.id_str user.id user_id user username screen_name by from_id sender_name sender from""",
    "rating": "",
    "group": "",
}
# Fields that complete a time which is spread over several.
TIME_PARTS = ("date", "year", "quarter", "month", "day", "hour", "minute")
# A firehose or an export says what kind of thing each record is, and many kinds have no text.
_EVENTS = """kind type $type event payload deleted delete limit errors meta scrub_geo
    status_withheld user_withheld warning disconnect sender_name string_map_data"""
EVENT_KEYS = frozenset(_EVENTS.split())
