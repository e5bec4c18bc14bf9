"""A vision-language model that is asked a question about one picture."""

import torch
import transformers
from PIL.Image import Image

from encoders.loading import load_whole, middle
from encoders.protocol import Weights
from encoders.runtime import DTYPES, inference

# Below this, the model was about to say something else, and the odds of yes against no mean nothing.
_LEAST_CHANCE = 0.01


class YesOrNo:
    """Gives the odds that the model answers yes."""

    def __init__(self, weights: Weights) -> None:
        self._device = weights.device
        self._processor = transformers.AutoProcessor.from_pretrained(weights.folder, trust_remote_code=False)
        # Some processors would blow a small picture up into 17 tiles.
        if hasattr(self._processor.image_processor, "do_image_splitting"):
            self._processor.image_processor.do_image_splitting = False
        model = load_whole(transformers.AutoModelForImageTextToText, weights.folder, dtype=DTYPES[weights.precision])
        self._model = model.to(weights.device)
        self._yes, self._no = self._first_tokens("yes"), self._first_tokens("no")

    def _first_tokens(self, word: str) -> list[int]:
        tokenizer = self._processor.tokenizer
        spellings = (
            tokenizer.encode(space + form, add_special_tokens=False)
            for form in (word, word.title())
            for space in ("", " ")
        )
        return sorted({ids[0] for ids in spellings if len(ids) == 1} - {tokenizer.unk_token_id})

    def log_odds(self, question: str, picture: Image) -> float | None:
        turn = {"role": "user", "content": [{"type": "image"}, {"type": "text", "text": self._as_text(question)}]}
        prompt = self._processor.apply_chat_template([turn], add_generation_prompt=True, enable_thinking=False)
        begun = bool(start := self._processor.tokenizer.bos_token) and prompt.startswith(start)
        inputs = self._processor(
            text=[prompt], images=[[middle(picture)]], add_special_tokens=not begun, return_tensors="pt"
        )
        with inference(self._device):
            logits = self._model(**inputs.to(self._device, self._model.dtype), logits_to_keep=1, use_cache=False).logits
        chances = logits[0, -1].float().log_softmax(-1)
        yes, no = chances[self._yes].logsumexp(0), chances[self._no].logsumexp(0)
        return float(yes - no) if torch.isfinite(yes - no) and yes.exp() + no.exp() >= _LEAST_CHANCE else None

    def _as_text(self, question: str) -> str:
        """A phrase that spells a special token, such as <image>, must not become one."""
        for token in self._processor.tokenizer.get_added_vocab():
            question = question.replace(token, " ") if token.startswith("<") else question
        return question
