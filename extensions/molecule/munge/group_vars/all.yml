---
munge_key: "{{ ('a key for tests, and for nothing else. ' * 2) | b64encode }}"
