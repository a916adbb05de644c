"""`python -m amrtrain`, which is how `torchrun` starts it."""

import sys

from amrtrain.cli import main

sys.exit(main())
