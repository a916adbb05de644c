import sys

from amrclassify.cli import main

sys.exit(main())
