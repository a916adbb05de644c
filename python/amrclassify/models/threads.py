"""Keeping torch to one core on a thread of ours, without changing it for the user's."""

import threading

_lock = threading.Lock()


def use_one_core() -> None:
    """For the calling thread. Our batches are too small to gain from more, and the rest of a flowgraph needs them."""
    import torch

    with _lock:
        usual = torch.get_num_threads()
        torch.set_num_threads(1)
        # That also set what every new thread starts with, which another thread can put back without undoing ours.
        restorer = threading.Thread(target=torch.set_num_threads, args=(usual,))
        restorer.start()
        restorer.join()
