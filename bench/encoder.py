"""The masked-word encoder beside the same model in PyTorch, in CPU time on one core.

python -m bench.encoder PYTHON    PYTHON is one that has torch and transformers
"""

import json
import subprocess
import sys
import time

from wordtide.models.embeddings.gaps import PIECES_EACH_SIDE, GapReader
from wordtide.stream.hub import find
from wordtide.stream.replay.demo import sentences
from wordtide.stream.resources import ENGLISH_WORDS, Resources

WORD, USES = "power", 300
# The same snippets in padded batches of like length: one masked pass, as transformers runs it, and
# then with the head applied to the gap alone.
PEER = """
import json, sys, time, torch
from transformers import AutoModelForMaskedLM
torch.set_num_threads(1)
model = AutoModelForMaskedLM.from_pretrained(sys.argv[1]).eval()
rows = sorted(map(torch.tensor, json.load(sys.stdin)), key=len)
batches = [torch.nn.utils.rnn.pad_sequence(rows[i : i + 16], True) for i in range(0, len(rows), 16)]
def gap_only(ids, attention_mask):
    gaps = model.distilbert(ids, attention_mask=attention_mask)[0][ids == int(sys.argv[2])]
    model.vocab_projector(model.vocab_layer_norm(model.activation(model.vocab_transform(gaps))))
for run in (model, gap_only):
    started = time.process_time()
    with torch.inference_mode():
        for ids in batches:
            run(ids, attention_mask=ids > 0)
    print(time.process_time() - started)
"""


def main() -> None:
    texts = [text for text in sentences()["text"] if f" {WORD} " in text][-USES:]
    sides = [text.partition(WORD)[::2] for text in texts]
    reader = GapReader(Resources().word_encoder, [WORD])
    started = time.process_time()
    reader.fill(sides)
    ours, pieces = time.process_time() - started, reader.encoder.pieces
    snippets = pieces.snippets(WORD, sides, PIECES_EACH_SIDE)
    rows = [[*left, pieces.mask, *right] for left, _, right in snippets]
    command = [sys.argv[1], "-c", PEER, str(find(ENGLISH_WORDS)[0].parent), str(pieces.mask)]
    peers = subprocess.check_output(command, input=json.dumps(rows), text=True).split()
    print(f"wordtide: {1000 * ours / len(sides):.1f} ms a use")
    for name, seconds in zip(("whole model", "head at the gap"), map(float, peers), strict=True):
        print(f"PyTorch, {name}: {1000 * seconds / len(sides):.1f} ms, {seconds / ours:.1f}x")


if __name__ == "__main__":
    main()
