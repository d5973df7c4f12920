from config.settings.accounts import *  # noqa: F403
from config.settings.api import *  # noqa: F403
from config.settings.base import *  # noqa: F403
from config.settings.instance import *  # noqa: F403
from config.settings.jobs import *  # noqa: F403
from config.settings.oauth import *  # noqa: F403
