import copy
import pickle

import pytest

import bnlang
from tests.support import TOUR


@pytest.mark.parametrize("again", [lambda net: net, copy.deepcopy, lambda net: pickle.loads(pickle.dumps(net, 4))])
def test_no_array_of_a_net_can_be_written(again):
    for node in again(bnlang.load(TOUR)).nodes.values():
        for name in ("patterns", "rows", "ess", "dense"):
            with pytest.raises(ValueError, match="read-only"):
                getattr(node.distribution, name)[...] = 0
