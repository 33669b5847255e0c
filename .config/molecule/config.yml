---
# Every scenario runs the live files, on the one sandbox that the default scenario starts.
prerun: false
shared_state: true
ansible:
  env:
    ANSIBLE_COLLECTIONS_PATH: ${MOLECULE_PROJECT_DIRECTORY}/collections
    NGC_API_KEY: a-key-for-the-stand-in
  executor:
    args:
      ansible_playbook:
        - --extra-vars=@${MOLECULE_PROJECT_DIRECTORY}/molecule/shared/vars/main.yml
  playbooks:
    create: ../shared/create.yml
    destroy: ../shared/destroy.yml
    converge: ../shared/converge.yml
    verify: ../shared/verify.yml
scenario:
  test_sequence: [converge, verify]
