"""A pytest plugin that has LangChain's own tests import our `trim_messages` for theirs."""

import langchain_core.messages.utils as utils
import pytest
from trimcheck.langchain import trim_messages


def pytest_collection_modifyitems(items):
    for module in {item.module for item in items}:
        assert module.trim_messages in (utils.trim_messages, trim_messages)
        module.trim_messages = trim_messages


@pytest.fixture(autouse=True)
def is_ours(request):
    assert request.module.trim_messages is trim_messages
