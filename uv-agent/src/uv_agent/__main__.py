from uv_agent.cli import main

raise SystemExit(main())
