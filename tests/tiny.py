"""Encoders, tokenizers and trained models small enough to build in a test."""

import json
import os
import socket
import string
import subprocess
import sys
from pathlib import Path

import numpy as np
from tokenizers import Tokenizer, models, pre_tokenizers, processors, trainers
from transformers import AutoConfig, AutoModel, AutoTokenizer, BertTokenizer, PreTrainedTokenizerFast, set_seed

from absa_extract import AbsaTrainer, IacosModel, training_arguments
from absa_extract.core.words import split_words
from absa_extract.data.labels.reading import read_records

ROOT = Path(__file__).parents[1]
LOOPBACK_INTERFACE = "lo0" if sys.platform == "darwin" else "lo"
LABELS = ROOT / "examples" / "labels.jsonl"
ROWS = [json.loads(line) for line in LABELS.read_text(encoding="utf-8").splitlines()]
RECORDS = read_records(LABELS)
TEXTS = [record.text for record in RECORDS]
CATEGORIES = sorted({quad.category for record in RECORDS for quad in record.annotations})
WORDS = sorted({word.form.lower() for text in TEXTS for word in split_words(text)})
FACT_ROWS = [
    {"text": text, "annotations": [{"aspect": aspect, "opinion": None, "evidence": fact} | label]}
    for text, aspect, fact, label in [
        ("The mat tore in a week.", "mat", "tore", {"category": "PRODUCT#QUALITY", "sentiment": "negative"}),
        ("They billed me twice.", None, "billed me twice", {"category": "PRODUCT#PRICE", "sentiment": "negative"}),
    ]
]


def wordpiece_tokenizer(extra=""):
    characters = string.ascii_lowercase + string.digits + string.punctuation + extra
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *characters, *(f"##{c}" for c in characters), *WORDS]
    return BertTokenizer(vocab={token: index for index, token in enumerate(dict.fromkeys(tokens))})


def learned_tokenizer(kind):
    special = ["<s>", "<pad>", "</s>", "<unk>"]
    if kind == "bpe":
        tokenizer = Tokenizer(models.BPE())
        tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
        alphabet = pre_tokenizers.ByteLevel.alphabet()
        trainer = trainers.BpeTrainer(vocab_size=330, special_tokens=special, initial_alphabet=alphabet)
    else:
        tokenizer = Tokenizer(models.Unigram())
        tokenizer.pre_tokenizer = pre_tokenizers.Metaspace()
        trainer = trainers.UnigramTrainer(vocab_size=100, special_tokens=special, unk_token="<unk>")
    tokenizer.train_from_iterator([text.lower() for text in TEXTS], trainer)
    tokenizer.post_processor = processors.TemplateProcessing("<s> $A </s>", special_tokens=[("<s>", 0), ("</s>", 2)])
    names = dict(zip(["cls_token", "pad_token", "sep_token", "unk_token"], special, strict=True))
    return PreTrainedTokenizerFast(tokenizer_object=tokenizer, **names)


def save_encoder(folder, model_type="bert", tokenizer=None, **settings):
    tokenizer = tokenizer or wordpiece_tokenizer()
    set_seed(0)
    sizes = {"hidden_size": 48, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 64}
    config = AutoConfig.for_model(
        model_type,
        vocab_size=len(tokenizer),
        pad_token_id=tokenizer.pad_token_id,
        max_position_embeddings=72,
        **sizes | settings,
    )
    AutoModel.from_config(config).save_pretrained(folder)
    tokenizer.save_pretrained(folder)
    return str(folder)


def save_vectors(path, size=24):
    generator = np.random.default_rng(0)
    lines = [" ".join([word, *map(str, generator.normal(size=size).round(3))]) for word in [*WORDS, "#", "$"]]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8")
    return str(path)


def iacos(encoder, **settings):
    set_seed(0)
    return IacosModel.from_encoder(encoder, **{"categories": CATEGORIES, "pair_size": 48} | settings)


def trainer_for(model, tokenizer, folder, *, rows=ROWS, dev=None, options=None, **arguments):
    quiet = {"disable_tqdm": True, "logging_strategy": "no", "use_cpu": True, "bf16": False}
    quick = {"learning_rate": 5e-3, "num_train_epochs": 150, **({} if dev else {"save_strategy": "no"})}
    return AbsaTrainer(
        model,
        training_arguments(folder, with_dev=bool(dev), **quiet | quick | arguments),
        processing_class=AutoTokenizer.from_pretrained(tokenizer) if isinstance(tokenizer, str) else tokenizer,
        train_dataset=rows,
        eval_dataset=dev,
        **{"head_learning_rate": 1e-2} | (options or {}),
    )


def without_scores(tuples):
    return [{name: value for name, value in found.items() if name != "score"} for found in tuples]


def spans_of(found):
    return [span for span in [found["aspect"], found.get("opinion"), *found.get("opinions", [])] if span]


def labelled(text, aspect, opinion, category, sentiment="positive"):
    value = {"aspect": aspect, "opinion": opinion, "category": category, "sentiment": sentiment}
    return read_records([{"text": text, "annotations": [value]}])[0].annotations


def on_two_ranks(*arguments, cwd):
    """Run a script or `-m module` under `accelerate launch`, as two CPU processes that talk over loopback."""
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    launch = f"-m accelerate.commands.launch --multi_gpu --num_processes 2 --num_machines 1 --main_process_port {port}"
    settings = {"OMP_NUM_THREADS": "1", "GLOO_SOCKET_IFNAME": LOOPBACK_INTERFACE}
    return python(*launch.split(), *arguments, cwd=cwd, env=os.environ | settings | {"CUDA_VISIBLE_DEVICES": ""})


def python(*arguments, cwd, env=os.environ):
    env = {**env, "PYTHONPATH": str(ROOT / "tests")}
    result = subprocess.run(
        [sys.executable, *map(str, arguments)], cwd=cwd, env=env, capture_output=True, text=True, timeout=600
    )
    assert result.returncode == 0, result.stderr
    return result


def rows_without_scores(path):
    """A score's last digit can depend on its batch."""
    rows = map(json.loads, Path(path).read_text(encoding="utf-8").splitlines())
    return [row | {"annotations": without_scores(row["annotations"])} for row in rows]
