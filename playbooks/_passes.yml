---
- name: First pass
  ansible.builtin.import_playbook: _pass.yml

- name: Second pass
  ansible.builtin.import_playbook: _pass.yml

- name: Third pass
  ansible.builtin.import_playbook: _pass.yml

- name: Fourth pass
  ansible.builtin.import_playbook: _pass.yml

- name: Fifth pass
  ansible.builtin.import_playbook: _pass.yml

- name: Sixth pass
  ansible.builtin.import_playbook: _pass.yml

- name: Seventh pass
  ansible.builtin.import_playbook: _pass.yml

- name: Eighth pass
  ansible.builtin.import_playbook: _pass.yml
