"""From Japanese text to an alert: 沼, a marsh, comes to mean a hobby that swallows people."""

import json
import random
import re
from datetime import timedelta

from click.testing import CliRunner

from tests.streams import START, write_jsonl
from wordtide.stream.cli.main import main

ONSET, DAYS = 7, 11
TEMPLATES = {
    "marsh": [
        "{when}、{place}の沼で{animal}が{moves}。",
        "{person}は{place}にある沼のほとりで{animal}を{watches}。",
        "{weather}のせいで沼の{water}が{changes}と{person}が言っていた。",
        "{place}の沼には{plant}が茂り、{when}も{animal}が{moves}。",
    ],
    "hobby": [
        "{when}、{hobby}の沼にはまって{goods}を{buys}。",
        "{person}に勧められた{hobby}の沼から抜け出せず、{goods}を{buys}。",
        "{hobby}は本当に沼で、{when}も{goods}に{money}を使った。",
    ],
    "other": [
        "{when}、{person}は沼津まで{travels}。",  # a town, and no use of the word
        "{person}は{when}{weather}の中を駅まで{travels}。",
    ],
}
CHOICES = {
    "when": "今朝 昨日 先週 日曜日 夕方 連休中 昨夜 今日 週末",
    "place": "山奥 村外れ 森の中 公園 高原 谷間 神社の裏 田んぼの隣",
    "animal": "カエル 白鳥 トンボ フナ カモ ザリガニ サギ 亀",
    "moves": "泳いでいた 鳴いていた 休んでいた 跳ねた 卵を産んだ 群れていた",
    "person": "祖父 友人 先生 姉 同僚 弟 隣の人 先輩",
    "watches": "観察した 捕まえた 見つけた 眺めていた 数えた",
    "weather": "大雨 台風 日照り 雪解け 寒波",
    "water": "水位 泥 水面 岸辺 水温",
    "changes": "変わった 荒れた 下がった 濁った",
    "plant": "ヨシ ハス 水草 スイレン ガマ",
    "hobby": "アイドル アニメ 声優 ゲーム カメラ コスメ 万年筆 韓国ドラマ",
    "goods": "グッズ 限定版 チケット フィギュア 新作 写真集",
    "buys": "買ってしまった 予約した 集め始めた 注文した 買い足した",
    "money": "給料 貯金 ボーナス お小遣い",
    "travels": "歩いた 出かけた 走った 車で行った",
}


def sentence(kind, rng):
    template = rng.choice(TEMPLATES[kind])
    return re.sub(r"\{(\w+)\}", lambda slot: rng.choice(CHOICES[slot[1]].split()), template)


def test_a_planted_sense_is_found_with_no_option_for_the_language(tmp_path):
    rng, messages = random.Random(0), []
    for day in range(DAYS):
        new = 12 * (day >= ONSET)
        for place, kind in enumerate(["hobby"] * new + ["marsh"] * (30 - new) + ["other"] * 10):
            time = (START + timedelta(days=day)).isoformat()
            messages.append(
                {"id": f"{kind}-{day}-{place}", "time": time, "text": sentence(kind, rng)}
            )
    path, out = write_jsonl(tmp_path / "in.jsonl", messages), tmp_path / "out"
    arguments = ["replay", str(path), "--watch", "沼", "--slice", "1d", "--out", str(out)]
    output = CliRunner().invoke(main, arguments, catch_exceptions=False).output
    assert "in the language 'ja'" in output
    assert f"沼: {30 * DAYS} uses" in output
    (event,) = map(json.loads, (out / "events.jsonl").read_text("utf-8").splitlines())
    assert event["type"] == "new_sense"
    assert {example["id"].split("-")[0] for example in event["examples"]} == {"hobby"}
    assert event["keywords"]
    assert not {"の", "を", "て", "た"} & set(event["keywords"])
    assert any(len(keyword) > 1 for keyword in event["keywords"])
