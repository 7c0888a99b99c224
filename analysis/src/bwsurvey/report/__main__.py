import sys

from bwsurvey.report.command import main

sys.exit(main())
