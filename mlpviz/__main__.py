from mlpviz.cli import main

raise SystemExit(main())
