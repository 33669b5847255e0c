---
# The API that a cluster serves tells its operator's release. The first routing mode of each is the default.
__dynamo_perf_versions:
  - name: v1beta1
    template: "{{ lookup('ansible.builtin.file', role_path ~ '/templates/graph.v1beta1.yml.j2') }}"
    tag: 1.2.1
    releases: '1\.([2-9]|\d\d)\.\d+'
    routing_modes:
      dynamo-router: least-loaded
      least-loaded: least-loaded
      power-of-two: power-of-two
      round-robin: round-robin
      random: random
      kv: kv
  - name: v1alpha1
    template: "{{ lookup('ansible.builtin.file', role_path ~ '/templates/graph.v1alpha1.yml.j2') }}"
    tag: 1.0.2
    releases: '1\.[01]\.\d+'
    routing_modes:
      dynamo-router: round-robin
      round-robin: round-robin
      random: random
      kv: kv
