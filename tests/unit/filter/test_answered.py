from ansible_collections.batchyard.hpc.plugins.filter.answered import answered


def test_blank_answers_are_left_out_and_none_unsets():
    answers = {"a": "", "b": None, "c": " \r\n", "d": 0, "e": False, "f": " None\n", "g": "alice\nbob"}
    assert answered(answers) == {"d": 0, "e": False, "f": None, "g": "alice\nbob"}
