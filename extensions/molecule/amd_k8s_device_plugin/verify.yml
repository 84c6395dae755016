---
- name: Verify
  hosts: amd_gpu
  become: true
  gather_facts: false
  tasks:
    - name: Stop and start the kubelet, and see the GPUs come back unaided
      ansible.builtin.shell:
        cmd: |
          set -e
          systemctl stop kubelet
          systemctl start kubelet
          python3 -m tests.standins.amdgpu.ask 2
          stat -c '%a %G' /dev/kfd /dev/dri/renderD128 /dev/dri/renderD136
          ps -o args= -p "$(systemctl show --value -p MainPID amd-k8s-device-plugin)"
        chdir: /opt/batchyard
      register: node
      changed_when: false

    - name: Check the devices, their access and the plugin's flags
      ansible.builtin.assert:
        that:
          - node.stdout_lines[0] | from_json == expected
          - node.stdout_lines[1:4] == ['660 render'] * 3
          - node.stdout_lines[4] is search('plugin -logtostderr=true -stderrthreshold=INFO -v=5$')
      vars:
        expected:
          amd.com/gpu: ["0000:10:00.0", "0000:11:00.0"]
