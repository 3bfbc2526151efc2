import sys

from gentui.cli import main

sys.exit(main())
