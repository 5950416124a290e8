"""The encoders turn crops and words into vectors. No other module imports PyTorch."""

import json
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path
from threading import Lock
from typing import Any

import numpy as np
import torch
import transformers
from numpy.typing import NDArray
from PIL import Image

from judges.protocol import StopSeat

Vectors = NDArray[np.float32]

BATCH = 32
PATCHES = 8
"""A crop is this many patches wide for the backbone, which makes it 112 pixels for DINOv2."""

_ONE_AT_A_TIME = Lock()
"""A single model's work fills every core, and loading two at once is not safe."""


def _device_and_precision() -> tuple[torch.device, torch.dtype]:
    """Choose bfloat16 only where the processor has instructions for it. Elsewhere it is slower."""
    if torch.cuda.is_available():
        native = torch.cuda.is_bf16_supported(including_emulation=False)
        return torch.device("cuda"), torch.bfloat16 if native else torch.float32
    if torch.backends.mps.is_available():
        return torch.device("mps"), torch.float32
    can = torch.cpu.get_capabilities()
    native = any(can.get(name) for name in ("avx512_bf16", "amx_bf16", "bf16"))
    return torch.device("cpu"), torch.bfloat16 if native else torch.float32


class _Encoder:
    """An encoder wraps a model that takes square crops of `side` pixels."""

    side: int

    def __init__(self, folder: Path) -> None:
        self.device, self.precision = _device_and_precision()
        transformers.logging.disable_progress_bar()
        transformers.logging.set_verbosity_error()  # It warns of token IDs that SigLIP never uses.
        with _ONE_AT_A_TIME:
            model, report = transformers.AutoModel.from_pretrained(
                folder,
                dtype=torch.float32,
                use_safetensors=True,
                trust_remote_code=False,
                output_loading_info=True,
            )
        if missing := sorted(report["missing_keys"]):
            raise StopSeat(f"its checkpoint lacks {len(missing)} weights, such as {missing[0]}")
        # The text tower stays mapped from its file, of which a few labels touch little. Converting
        # it too would take a gigabyte more.
        for name, part in model.named_children():
            if not name.startswith("text"):
                part.to(self.precision)
        self.model: Any = model.to(self.device)
        config = json.loads((folder / "preprocessor_config.json").read_bytes())
        self._mean, self._spread = (
            255 * torch.tensor(config[name], device=self.device).view(3, 1, 1)
            for name in ("image_mean", "image_std")
        )

    def crops(self, crops: Iterable[Image.Image]) -> Vectors:
        """Return a vector for each crop. Only one batch of them is held at a time."""
        size, batches = (self.side, self.side), []
        resized = (crop.resize(size, Image.Resampling.BICUBIC, reducing_gap=2) for crop in crops)
        while batch := list(islice(resized, BATCH)):
            with _ONE_AT_A_TIME, torch.inference_mode():
                pixels = (
                    torch.from_numpy(np.stack([np.asarray(crop) for crop in batch]))
                    .to(self.device)
                    .permute(0, 3, 1, 2)
                )
                scaled = ((pixels - self._mean) / self._spread).to(self.precision)
                batches.append(_of_unit_length(self._embed(scaled)))
        return np.concatenate(batches)

    def _embed(self, pixels: torch.Tensor) -> torch.Tensor:
        raise NotImplementedError


def _of_unit_length(vectors: torch.Tensor) -> Vectors:
    return np.asarray(torch.nn.functional.normalize(vectors.float(), dim=-1).cpu().numpy())


class Backbone(_Encoder):
    """This is a vision transformer of DINOv2's kind, which takes pictures of any size."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        if not (kind := self.model.config.model_type).startswith("dinov"):
            raise StopSeat(f"its model is a {kind}, and this seat needs one of DINOv2's kind")
        self.side = PATCHES * self.model.config.patch_size

    def _embed(self, pixels: torch.Tensor) -> torch.Tensor:
        """Describe the middle of a crop and its rim apart, which shows whether a box fits a thing."""
        tokens = self.model(pixel_values=pixels).last_hidden_state[:, -(PATCHES**2) :]
        grid = tokens.float().unflatten(1, (PATCHES, PATCHES))
        rim = (grid.sum((1, 2)) - grid[:, 1:-1, 1:-1].sum((1, 2))) / (4 * PATCHES - 4)
        return torch.cat([grid[:, 2:-2, 2:-2].mean((1, 2)), rim], dim=1)


class TextAndImage(_Encoder):
    """In a model of SigLIP's or CLIP's kind, the vectors of a text and of its picture lie close."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        if (kind := self.model.config.model_type) not in ("siglip", "clip"):
            raise StopSeat(
                f"its model is a {kind}, and this seat needs a SigLIP of a fixed size, or a CLIP"
            )
        self.side = self.model.config.vision_config.image_size
        self.sharpness = float(self.model.logit_scale.detach().float().exp())
        """The model multiplies a cosine by this to get a logit."""
        self._tokenizer: Any = transformers.AutoTokenizer.from_pretrained(
            folder, trust_remote_code=False
        )

    def _embed(self, pixels: torch.Tensor) -> torch.Tensor:
        summary: torch.Tensor = self.model.get_image_features(pixel_values=pixels).pooler_output
        return summary

    def texts(self, texts: Sequence[str]) -> Vectors:
        """Return a vector for each text. SigLIP was trained on lower case, padded to one length."""
        length, batches = self.model.config.text_config.max_position_embeddings, []
        for start in range(0, len(texts), BATCH):
            batch = [text.lower() for text in texts[start : start + BATCH]]
            with _ONE_AT_A_TIME, torch.inference_mode():
                tokens = self._tokenizer(
                    batch,
                    padding="max_length",
                    max_length=length,
                    truncation=True,
                    return_tensors="pt",
                ).input_ids.to(self.device)
                batches.append(_of_unit_length(self.model.get_text_features(tokens).pooler_output))
        return np.concatenate(batches)
