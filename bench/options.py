import argparse

SUBJECTS = {
    "mcp": "mail_get_message over MCP",
    "oauth": "the same with an OAuth token",
    "rest": "mail_get_message over REST",
    "held": "send, held for a click",
    "alone": "send, alone",
    "list": "tools/list",
    "fastmcp": "FastMCP",
    "django-mcp-server": "django-mcp-server",
}


def parse() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="make bench ARGS=", description="Times Gardefou and its peers on loopback.")
    parser.add_argument("--databases", nargs="+", choices=["sqlite", "postgresql"], help="default: both")
    parser.add_argument("--subjects", nargs="+", choices=SUBJECTS, default=list(SUBJECTS), help="default: all")
    parser.add_argument("--rounds", type=int, default=4, help="turns that each subject takes (default: 4)")
    parser.add_argument("--seconds", type=float, default=3, help="length of a turn (default: 3)")
    parser.add_argument("--evidence", action="store_true", help="instead, time exports and pages on a million entries")
    parser.add_argument("--smoke", action="store_true", help="one very short round, to check replies and rows only")
    options = parser.parse_args()
    if options.smoke:
        options.rounds, options.seconds = 1, 0.1
    if not (1 <= options.rounds <= 100 and 0 < options.seconds <= 60):
        parser.error("Choose 1 to 100 rounds of at most 60 seconds.")
    return options
