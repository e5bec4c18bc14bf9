"""A chat model run by transformers."""

from typing import Any

from translators.replies import Reply


class LocalChat:
    """Answers greedily."""

    def __init__(self, model: Any, tokenizer: Any) -> None:
        self._model, self._tokenizer = model, tokenizer

    def ask(self, content: Any, max_tokens: int) -> Reply:
        """One question at a time: padding would make an answer depend on its neighbours."""
        inputs = self._tokenizer.apply_chat_template(
            [{"role": "user", "content": content}],
            add_generation_prompt=True,
            enable_thinking=False,
            return_tensors="pt",
        ).to(self._model.device)
        prompt = inputs["input_ids"][0]
        new_ids = self._model.generate(**inputs, max_new_tokens=max_tokens, do_sample=False)[0, len(prompt) :].tolist()
        # The tags of thought are special tokens in some vocabularies, and the template may have opened one.
        dropped = {
            self._tokenizer.convert_tokens_to_ids(t) for t in self._tokenizer.all_special_tokens if "think" not in t
        }
        ends = self._model.generation_config.eos_token_id
        ends = ends if isinstance(ends, list) else [ends]
        text = self._tokenizer.decode([token for token in new_ids if token not in dropped and token not in ends])
        opened = "<think>" if self._tokenizer.decode(prompt[-8:]).rstrip().endswith("<think>") else ""
        return Reply(opened + text, "stop" if new_ids[-1] in ends else "length")
