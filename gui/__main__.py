from dsh_guard.gui.cli import main

raise SystemExit(main())
