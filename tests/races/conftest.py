from contextlib import ExitStack
from pathlib import Path

import pytest

from tests.instance import Instance
from tests.races.backstage import Backstage
from tests.races.company import Company
from tests.smtp import HOST


@pytest.hookimpl(trylast=True)
def pytest_collection_modifyitems(items):
    """Xdist's workers steal from the end of each other's lists. At the front, these tests stay with one instance."""
    here = Path(__file__).parent
    items.sort(key=lambda item: item.path.parent != here)


@pytest.fixture(scope="package")
def shared():
    with ExitStack() as stack:
        instance = Instance(workers=3, env={"GARDEFOU_ALLOWED_NETWORKS": HOST})
        stack.callback(instance.close)
        backstage = stack.enter_context(Backstage(instance))
        backstage.submit(int)  # starts it while the instance starts
        yield instance.start(), backstage


@pytest.fixture
def make_company(shared):
    """After the test, each company's chain must verify and hold one entry for each call, and the log no error."""
    instance, backstage = shared
    already_logged = len(instance.log)
    companies = []
    with ExitStack() as stack:

        def make():
            companies.append(Company(instance, backstage, stack))
            return companies[-1]

        yield make
        print(log := instance.log[already_logged:])  # shown when the test fails
        for company in companies:
            company.check_journal()
        assert "Traceback" not in log


@pytest.fixture
def company(make_company):
    return make_company()
