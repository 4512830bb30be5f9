"""Runs the model for vLLM's engine through transformers, since vLLM's workers need kernels.

Everything that decides what is allowed stays vLLM's: the scheduler hands this worker the masks and
the drafts to check, and takes back the tokens.
"""

from dataclasses import dataclass, field

import torch
from transformers import AutoModelForCausalLM, DynamicCache
from vllm.sampling_params import SamplingParams
from vllm.v1.outputs import DraftTokenIds, LogprobsLists, ModelRunnerOutput
from vllm.v1.worker.worker_base import CompilationTimes, WorkerBase

TOP_LOGPROBS = 8


@dataclass
class Sequence:
    params: SamplingParams
    tokens: list[int]
    cache: DynamicCache = field(default_factory=DynamicCache)


class TransformersWorker(WorkerBase):
    def init_device(self) -> None:
        self.sequences: dict[str, Sequence] = {}

    def load_model(self) -> None:
        self.model = AutoModelForCausalLM.from_pretrained(
            self.model_config.model, dtype=torch.bfloat16
        )

    def get_supported_tasks(self):
        return ("generate",)

    def get_kv_cache_layer_configs(self):
        return {}

    def get_supported_kv_cache_layouts(self):
        return ["LBHNC"]

    def initialize_from_config(self, kv_cache_config) -> None:
        """transformers keeps each sequence's cache."""

    def reset_encoder_cache(self) -> None:
        """The model has no encoder."""

    def compile_or_warm_up_model(self) -> CompilationTimes:
        return CompilationTimes(0.0, 0.0)

    def execute_model(self, scheduler_output) -> ModelRunnerOutput | None:
        for request_id in scheduler_output.finished_req_ids:
            self.sequences.pop(request_id, None)
        for new in scheduler_output.scheduled_new_reqs:
            self.sequences[new.req_id] = Sequence(new.sampling_params, list(new.prefill_token_ids))
        self.step = scheduler_output
        return None if scheduler_output.num_scheduled_tokens else ModelRunnerOutput([])

    @torch.inference_mode()
    def sample_tokens(self, grammar_output) -> ModelRunnerOutput:
        masks = self._masks_by_request(grammar_output)
        output = ModelRunnerOutput(list(self.step.num_scheduled_tokens))
        last_logits = []
        for request_id in output.req_ids:
            sequence = self.sequences[request_id]
            drafts = self.step.scheduled_spec_decode_tokens.get(request_id, [])
            logits = self._logits(sequence, drafts)
            if request_id in masks:
                logits.masked_fill_(~masks[request_id][: len(logits)], -torch.inf)
            output.sampled_token_ids.append(_verify(sequence, logits, drafts))
            last_logits.append(logits[0])
        if any(self.sequences[request_id].params.logprobs for request_id in output.req_ids):
            output.logprobs = _top_logprobs(torch.stack(last_logits))
        return output

    def take_draft_token_ids(self) -> DraftTokenIds:
        """Proposes what followed the last token before, or else how the prompt began."""
        count = self.speculative_config.num_speculative_tokens
        request_ids = list(self.step.num_scheduled_tokens)
        drafts = []
        for request_id in request_ids:
            *earlier, last = self.sequences[request_id].tokens
            start = earlier.index(last) + 1 if last in earlier else 0
            drafts.append(earlier[start : start + count])
        return DraftTokenIds(request_ids, drafts)

    def _masks_by_request(self, grammar_output) -> dict[str, torch.Tensor]:
        if grammar_output is None:
            return {}
        request_ids = grammar_output.structured_output_request_ids
        words = torch.from_numpy(grammar_output.grammar_bitmask)
        tokens = torch.arange(self.model_config.get_vocab_size())
        allowed = (words[:, tokens // 32] >> tokens % 32 & 1).bool()
        return dict(zip(request_ids, allowed.chunk(len(request_ids)), strict=True))

    def _logits(self, sequence: Sequence, drafts: list[int]) -> torch.Tensor:
        """One row for the next token, and one after each draft."""
        unseen = sequence.tokens[sequence.cache.get_seq_length() :] + drafts
        logits = self.model(
            torch.tensor([unseen]), cache=sequence.cache, logits_to_keep=len(drafts) + 1
        ).logits[0]
        for token, bias in (sequence.params.logit_bias or {}).items():
            logits[:, token] += bias
        if choices := sequence.params.allowed_token_ids:
            logits[
                :, ~torch.isin(torch.arange(logits.shape[1]), torch.tensor(choices))
            ] = -torch.inf
        return logits.float()


def _verify(sequence: Sequence, logits: torch.Tensor, drafts: list[int]) -> list[int]:
    """Decodes greedily, for as long as the drafts agree."""
    picks = logits.argmax(-1).tolist()
    agreed = next((i for i, draft in enumerate(drafts) if draft != picks[i]), len(drafts))
    if agreed < len(drafts):
        sequence.cache.crop(agreed - len(drafts))
    sequence.tokens += picks[: agreed + 1]
    return picks[: agreed + 1]


def _top_logprobs(logits: torch.Tensor) -> LogprobsLists:
    """The sampled token's comes first, and that is the best one."""
    logprobs, tokens = logits.log_softmax(-1).topk(TOP_LOGPROBS)
    columns = [0, *range(TOP_LOGPROBS)]
    ranks = torch.ones(len(logits), dtype=torch.int32)
    return LogprobsLists(tokens[:, columns].numpy(), logprobs[:, columns].numpy(), ranks.numpy())
