"""Published models with their real weights, for `benchmarks/zoo/export.py --models`.

`score.py` checks the chosen nodes on inputs that the analysis never sees: tokenised sentences, or a made-up signal.
"""

from pathlib import Path

import numpy as np
import torch
import transformers
from kit import Feeds, export, model

SENTENCES = [
    ["translate English to German: The house is wonderful, and the garden behind it is even larger.", "Thank you!"],
    ["summarize: The council met on Tuesday to discuss the new bridge. After four hours, its members agreed to "
     "delay the vote until March, because the cost had risen from $12 million to $19.5 million. Residents who had "
     "waited outside in the rain said that they were disappointed, but not surprised."],
    ["question: Who wrote the letter? context: In 1843, Ada sent a long letter to her friend in London.",
     "cola sentence: The books is on the table.", "def add(a, b): return a + b  # 1, 2, 3 ... 100%",
     "Wo ist der Bahnhof?"],
]  # fmt: skip
SENTENCES.append([" ".join(sentence for batch in SENTENCES for sentence in batch) * 2])
TEXT_AXES = {name: {0: "batch", 1: "sequence"} for name in ("input_ids", "attention_mask")}


def text_model(path: Path, repository: str, network: torch.nn.Module) -> list[Feeds]:
    tokenizer = transformers.AutoTokenizer.from_pretrained(repository)
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    batches = [tokenizer(batch, padding=True, return_tensors="pt") for batch in SENTENCES]
    job = [{name: batch[name] for name in TEXT_AXES} for batch in batches]
    network.config.use_cache = False
    export(network, path, job[0], TEXT_AXES)
    for number, feeds in enumerate(job):
        np.savez(path.with_name(f"real-{number}.npz"), **{name: tensor.numpy() for name, tensor in feeds.items()})
    return job


def chirp(seconds: int) -> torch.Tensor:
    """A rising tone in bursts, with noise, at 16 kHz."""
    time = torch.arange(16000 * seconds) / 16000
    return 0.3 * torch.sin(900 * time * (1 + time)) * (torch.sin(9 * time) > 0) + 0.01 * torch.randn(len(time))


@model("text", "google-t5/t5-small", published=True)
def t5_small_encoder(path: Path) -> list[Feeds]:
    return text_model(path, "google-t5/t5-small", transformers.T5EncoderModel.from_pretrained("google-t5/t5-small"))


@model("text", "google/flan-t5-small", published=True)
def flan_t5_small_encoder(path: Path) -> list[Feeds]:
    return text_model(path, "google/flan-t5-small", transformers.T5EncoderModel.from_pretrained("google/flan-t5-small"))


@model("text", "openai-community/gpt2", published=True)
def gpt2(path: Path) -> list[Feeds]:
    network = transformers.AutoModel.from_pretrained("openai-community/gpt2", attn_implementation="eager")
    return text_model(path, "openai-community/gpt2", network)


@model("audio", "openai/whisper-tiny", published=True)
def whisper_tiny_encoder(path: Path) -> list[Feeds]:
    extract = transformers.AutoFeatureExtractor.from_pretrained("openai/whisper-tiny")
    feeds = {"input_features": extract(chirp(5).numpy(), sampling_rate=16000, return_tensors="pt").input_features}
    export(transformers.WhisperModel.from_pretrained("openai/whisper-tiny").encoder, path, feeds, {})
    return [feeds]


@model("audio", "facebook/wav2vec2-base-960h", published=True)
def wav2vec2_base(path: Path) -> list[Feeds]:
    sound = chirp(2)[None]
    feeds = {"input_values": sound / sound.std()}
    export(transformers.Wav2Vec2ForCTC.from_pretrained("facebook/wav2vec2-base-960h"), path, feeds, {})
    return [feeds]


@model("image", "microsoft/resnet-50", published=True)
def resnet_50(path: Path) -> list[Feeds]:
    feeds = {"pixel_values": torch.nn.functional.interpolate(torch.randn(1, 3, 14, 14), size=224, mode="bicubic")}
    export(transformers.ResNetForImageClassification.from_pretrained("microsoft/resnet-50"), path, feeds, {})
    return [feeds]
