"""Makes a differentiable torch operator, which `torch.compile` can call, from a pair of Numba kernels."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor


def _arrays(*tensors: Tensor) -> list[np.ndarray]:
    """NumPy has no bfloat16, so its bits travel as int16."""
    dense = [tensor.detach().contiguous() for tensor in tensors]
    return [(tensor.view(torch.int16) if tensor.dtype == torch.bfloat16 else tensor).numpy() for tensor in dense]


def _empty_output(inputs: list[Tensor]) -> Tensor:
    first = inputs[0]
    return first.new_empty(first.shape[0], first.shape[1], first.shape[-1])


def _empty_gradients(inputs: list[Tensor], d_output: Tensor) -> list[Tensor]:
    return [tensor.new_empty(tensor.shape) for tensor in inputs]


def torch_operator(name: str, forward: Callable[..., None], backward: Callable[..., None]) -> Callable[..., Tensor]:
    """Join `forward(*inputs, output)` and `backward(*inputs, d_output, *d_inputs)`, which fill their last arguments.

    The first input is (n, nodes, ..., channels); the output is (n, nodes, channels) and has its dtype.
    """

    def infer(inputs: list[Tensor]) -> Tensor:
        output = _empty_output(inputs)
        forward(*_arrays(*inputs, output))
        return output

    run_forward = torch.library.custom_op(f"amrclassify::{name}", infer, mutates_args=())

    @torch.library.custom_op(f"amrclassify::{name}_backward", mutates_args=())
    def run_backward(inputs: list[Tensor], d_output: Tensor) -> list[Tensor]:
        gradients = _empty_gradients(inputs, d_output)
        backward(*_arrays(*inputs, d_output, *gradients))
        return gradients

    def save_inputs(ctx: Any, inputs: tuple[list[Tensor]], output: Tensor) -> None:
        ctx.save_for_backward(*inputs[0])

    run_forward.register_fake(_empty_output)
    run_backward.register_fake(_empty_gradients)
    run_forward.register_autograd(
        lambda ctx, d_output: run_backward(list(ctx.saved_tensors), d_output), setup_context=save_inputs
    )

    def run(*inputs: Tensor) -> Tensor:
        # An operator's first call imports torch's compiler, which takes over a second.
        needs_operator = torch.compiler.is_compiling() or torch.is_grad_enabled()
        return (run_forward if needs_operator else infer)(list(inputs))

    return run
