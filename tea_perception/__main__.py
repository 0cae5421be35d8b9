import sys

from tea_perception.cli import main

sys.exit(main())
