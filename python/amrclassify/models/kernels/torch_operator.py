"""Makes a differentiable torch operator, which `torch.compile` can call, from a pair of Numba kernels."""

from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor

from amrclassify.errors import InputError
from amrclassify.jit import check_shapes


def _arrays(*tensors: Tensor) -> list[np.ndarray]:
    """NumPy has no bfloat16, so its bits travel as int16."""
    dense = [tensor.detach().contiguous() for tensor in tensors]
    return [(tensor.view(torch.int16) if tensor.dtype == torch.bfloat16 else tensor).numpy() for tensor in dense]


def _empty_output(inputs: list[Tensor]) -> Tensor:
    first = inputs[0]
    return first.new_empty(first.shape[0], first.shape[1], first.shape[-1])


def _empty_gradients(inputs: list[Tensor], d_output: Tensor) -> list[Tensor]:
    return [tensor.new_empty(tensor.shape) for tensor in inputs]


def torch_operator(
    name: str,
    forward: Callable[..., None],
    backward: Callable[..., None],
    shapes: str,
    multiples: dict[str, int],
    float32_inputs: tuple[int, ...] = (),
) -> Callable[..., Tensor]:
    """Join `forward(*inputs, output)` and `backward(*inputs, d_output, *d_inputs)`, which fill their last arguments.

    The first input is (n, nodes, ..., channels); the output is (n, nodes, channels) and has its dtype.

    Args:
        name: the operator's, after `amrclassify::`.
        forward: the kernel that fills the output.
        backward: the kernel that fills the gradients.
        shapes: those of the inputs, as `check_shapes` takes them.
        multiples: for each axis that the kernels stride through, the number that its size must be a multiple of.
        float32_inputs: the positions of the inputs that cannot be bfloat16, since they are read a value at a time.
    """

    def check(inputs: list[Tensor]) -> None:
        sizes = check_shapes(name, shapes, inputs)
        for axis, multiple in multiples.items():
            if sizes[axis] % multiple or not sizes[axis]:
                raise InputError(f"the kernel {name} got {sizes[axis]} {axis}: give it a multiple of {multiple}")
        for position, tensor in enumerate(inputs):
            if tensor.dtype != torch.float32 and (tensor.dtype != torch.bfloat16 or position in float32_inputs):
                raise InputError(f"the kernel {name} got {tensor.dtype} as input {position}: give it float32")

    def infer(inputs: list[Tensor]) -> Tensor:
        check(inputs)
        output = _empty_output(inputs)
        forward(*_arrays(*inputs, output))
        return output

    run_forward = torch.library.custom_op(f"amrclassify::{name}", infer, mutates_args=())

    @torch.library.custom_op(f"amrclassify::{name}_backward", mutates_args=())
    def run_backward(inputs: list[Tensor], d_output: Tensor) -> list[Tensor]:
        check(inputs)
        check_shapes(name, "n nodes channels, n nodes channels", [_empty_output(inputs), d_output])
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
