"""A small valid file of each form that we read."""

import json
import struct
import zipfile

import numpy as np
import soundfile

import xlkaldi as xk
from tests.recipe.conftest import Recipe

_RECORDING = {"id": "r", "sources": [{"type": "file", "channels": [0], "source": "../r.wav"}], "duration": 3.0}
_SUPERVISION = {"id": "u", "recording_id": "r", "start": 0.5, "duration": 1, "channel": 0, "text": "ba di"}
_CUT = {"id": "c", "start": 0.5, "duration": 2, "recording": _RECORDING, "supervisions": [_SUPERVISION]}
_TENSORS = json.dumps({"a": {"dtype": "F32", "shape": [2, 3], "data_offsets": [0, 24]}}).encode()
_FEATURES = {"type": "mfcc", "frame_shift": 10, "low_frequency": 20, "use_pitch": False, "num_coefficients": 13}

TEXTS = {
    "table/t.tsv": "id\tspeaker\taudio\ttext\tstart\tend\tchannel\nu\tA\t../r.wav\tBa, di!\t0.5\t1\t0\n",
    "csv/t.csv": 'audio,text,start,end\n../r.wav,"ba, ""di""",0:00.5,1\n../r.wav,12 ((di)),"1,5",2\n',
    "kaldi/wav.scp": "r ../r.wav\n",
    "kaldi/segments": "u r 0.5 1 0\nv r 1 -1\n",
    "kaldi/text": "u ba di\nv ba-di\n",
    "kaldi/utt2spk": "u A\nv B\n",
    "kaldi/splits/dev.txt": "u\nv\n",
    "elan/r.eaf": """<?xml version="1.0" encoding="UTF-8"?>
<ANNOTATION_DOCUMENT><HEADER TIME_UNITS="milliseconds">
<MEDIA_DESCRIPTOR MEDIA_URL="file:///x/r.wav" RELATIVE_MEDIA_URL="../r.wav" TIME_ORIGIN="100"/>
</HEADER><TIME_ORDER>
<TIME_SLOT TIME_SLOT_ID="t1" TIME_VALUE="500"/>
<TIME_SLOT TIME_SLOT_ID="t2" TIME_VALUE="1500"/>
</TIME_ORDER><TIER TIER_ID="ref@A" PARTICIPANT="A">
<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a1" TIME_SLOT_REF1="t1" TIME_SLOT_REF2="t2"/></ANNOTATION>
</TIER><TIER TIER_ID="tx@A" PARENT_REF="ref@A">
<ANNOTATION><REF_ANNOTATION ANNOTATION_ID="a2" ANNOTATION_REF="a1">
<ANNOTATION_VALUE>ba (laughs)</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION>
<ANNOTATION><REF_ANNOTATION ANNOTATION_ID="a3" ANNOTATION_REF="a1" PREVIOUS_ANNOTATION="a2">
<ANNOTATION_VALUE>di</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION>
</TIER></ANNOTATION_DOCUMENT>
""",
    "r.TextGrid": """File type = "ooTextFile"
Object class = "TextGrid"
xmin = 0\nxmax = 3\ntiers? <exists>\nsize = 2\nitem [1]:
"IntervalTier" "tx" 0 3 2
0 1.5 "ba ""di"" [auto:12ab]"
1.5 3 "di" ! a remark
"TextTier" "bell" 0 3 1
0.5 "ding"
""",
    "r.trs": """<?xml version="1.0" encoding="ISO-8859-1"?>
<!DOCTYPE Trans SYSTEM "trans-14.dtd">
<Trans audio_filename="r"><Speakers><Speaker id="s1" name="A"/></Speakers><Episode><Section type="report">
<Turn speaker="s1" startTime="0" endTime="3">
<Sync time="0.5"/>ba <Event type="language" extent="previous"/> di [b]
<Sync time="1.5"/><Who nb="1"/>di %uh
</Turn></Section></Episode></Trans>
""",
    "r.stm": ";; a remark\nr 1 A 0.5 1.5 <o,f0> ba { di / @ } (%uh)\nr A B 1.5 2 di [noise]\n",
    "lhotse/recordings.jsonl": json.dumps(_RECORDING) + "\n",
    "lhotse/supervisions.jsonl": json.dumps(_SUPERVISION) + "\n",
    "cuts/cuts.json": json.dumps([_CUT], indent=1),
    "voice/validated.tsv": "client_id\tpath\tsentence\tup_votes\nabc\t../../r.wav\tBa di.\t2\n",
    "lexicon.txt": "ba\tb a ˥\ndi(2)\t0.5\td i\nbad 1 0.1 1.0 1.0 b a d\nida\t/ida/, /iːda/\t# guessed\n",
    "lexicon.csv": "word,ipa,probability\nba,ba˥,1\ndi,t͡ʃiⁿda,0.5\n",
    "arpabet.txt": ";;; a remark\nBA  B AA1\nDI  D IY0 # a name\n",
    "xsampa.txt": "ba\tb_h a:\ndi\ttS i\n",
    "words.lift": """<lift><entry><lexical-unit><form lang="x"><text>ba</text></form></lexical-unit>
<pronunciation><form lang="x-fonipa"><text>ba</text></form></pronunciation>
<variant><form lang="x"><text>baa</text></form></variant></entry></lift>
""",
    "words.txt": "ba\ndi\nida\nbad\ndab\nba di\n",
    "rules.tsv": "{V}\ta i\na\ta\ni\ti\nb\tβ\t{V}\t{V} #\nb\tb\nd\td\nh\t∅\n",
    "map.tsv": "phone\tmaps_to\theard\n/ai/\t/a/ /i/2\t3\n/b/\tp\t\n",
    "lm.arpa": "\\data\\\nngram 1=4\nngram 2=2\n\n\\1-grams:\n-99 <s> -0.3\n-0.5 </s>\n-0.5 ba -0.2\n-0.4 di\n\n"
    "\\2-grams:\n-0.2 <s> ba\n-0.3 ba di\n\n\\end\\\n",
    "text.txt": "Ba di, e.g. 1 200,5 ba-di. «Ida» 1984? <foreign>x y</foreign> ((ba)) xxx di@s:en [noise]\n",
    "score/reference.txt": "u Ba, di 2\nv di ba\n",
    "score/hypothesis.txt": "u ba\nv di di ba\n",
    "score/categories.csv": "id,kind\nu,read\nv,told\n",
    "phrases.txt": "ba di\nba\nida di\n",
    "encoder/config.json": '{"model_type": "whisper", "encoder_layers": 3}',
    "data/utt2spk": "u A\n",
    "data/text": "u ba di\n",
    "data/frame_shift": "0.01\n",
    "data/utt2num_frames": "u 20\n",
    "ali/num_jobs": "1\n",
    "ali/cmvn_opts": "--norm-vars=true\n",
    "exp/mfcc.conf": "--use-energy=false # a remark\n--dither=0\n--low-freq=20\n--cepstral-lifter=22\n",
    "exp/cmvn_opts": "--norm-vars=false --skip-dims=1:2\n",
    "exp/splice_opts": "--left-context=0 --right-context=0\n",
    "mfa/meta.json": json.dumps({"phones": ["a", "b"], "version": "3.2.0", "features": _FEATURES}),
    "mfa/phone_pdf.counts": '{"a": {"0": 40, "1": 52.5}}',
}


def write_samples(root):
    for name, text in TEXTS.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, "utf-8")
    soundfile.write(root / "r.wav", np.zeros(24000), 8000)
    (root / "voice/clips").mkdir()
    (root / "encoder/model.safetensors").write_bytes(struct.pack("<Q", len(_TENSORS)) + _TENSORS + bytes(24))
    _write_kaldi_files(Recipe(root))


def _write_kaldi_files(recipe):
    run, random = recipe.kaldi.run, np.random.default_rng(0)
    (recipe / "ba.txt").write_text("ba\tb a\n")
    lang = recipe.make_lang("lang", xk.Lexicon.read(recipe / "ba.txt"), positions=False)
    (recipe / "G.txt").write_text("0 1 2 2 0.5\n1 0 3 0 1\n1\n")
    run("fstcompile", "G.txt", "lang/G.fst")
    frames = recipe.kaldi.archive("frames.txt", {"u": random.normal(size=(20, 2))})
    run("copy-feats", "--compress", frames, "ark,scp:data/feats.ark,data/feats.scp")
    (recipe / "data/feats.scp").write_text("u data/feats.ark:2[0:19,0:1]\n")
    run("compute-cmvn-stats", "--spk2utt=ark:echo A u|", frames, "ark,scp:data/cmvn.ark,data/cmvn.scp")
    run("gmm-init-mono", "lang/topo", 2, "ali/final.mdl", "exp/tree")
    run("copy-int-vector", "ark:echo u 2 1 4 6|", "ark:ali/ali.1")
    run("gmm-copy", "--binary=false", "ali/final.mdl", "exp/final.mdl")
    run("copy-tree", "--binary=false", "exp/tree", "exp/tree")
    (recipe / "exp/final.mat").write_text(f" [\n {' 0.5' * 13}\n {' 1 2' * 6} 3 ]\n")
    (recipe / "exp/final.occs").write_text(f" [{' 50' * 16} ]\n")
    run("gmm-init-mono", "lang/topo", 39, "mfa/final.mdl", "mfa/tree")
    for folder in ("exp", "mfa"):
        (recipe / folder / "phones.txt").write_bytes((lang / "phones.txt").read_bytes())
    with zipfile.ZipFile(recipe / "mfa.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for path in sorted((recipe / "mfa").iterdir()):
            archive.writestr(zipfile.ZipInfo(f"mfa/{path.name}"), path.read_bytes(), zipfile.ZIP_DEFLATED)
