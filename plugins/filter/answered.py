# Copyright (c) The batchyard.hpc maintainers
# GNU General Public License v3.0+ (see LICENSE or https://www.gnu.org/licenses/gpl-3.0.txt)

DOCUMENTATION = r"""
name: answered
short_description: (internal) Keep the survey answers that were given
version_added: 1.0.0
description:
  - A blank answer arrives as an empty string or as null, depending on the version of ansible-core,
    and the PBS modules take both for "unset this". The filter leaves such answers out, but keeps V(0).
  - The answer V(none) becomes null, so that a survey can still unset an attribute.
author: The batchyard.hpc maintainers (@batchyard)
options:
  _input:
    description: Answers by name.
    type: dict
    required: true
"""

EXAMPLES = r"""
# Gives {max_running: 0, max_user_run: null}
attributes: "{{ {'max_running': 0, 'max_user_run': 'none', 'acl_users': ''} | batchyard.hpc.answered }}"
"""

RETURN = r"""
_value:
  description: The answers that are not blank.
  type: dict
"""

from typing import Any, Callable, Dict, Mapping

from ..module_utils.values import clean_text


def answered(answers: Mapping[str, Any]) -> Dict[str, Any]:
    words = {name: clean_text(str(value)).strip().lower() for name, value in answers.items() if value is not None}
    return {name: None if word == "none" else answers[name] for name, word in words.items() if word}


class FilterModule:
    def filters(self) -> Dict[str, Callable[..., Any]]:
        return {"answered": answered}
