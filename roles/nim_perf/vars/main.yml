---
__nim_perf_model: "{{ nim_perf_model or nim_perf_images | first }}"
# An image that holds no model of its own takes one from Hugging Face.
__nim_perf_env_by_image: "{{ {nim_perf_any_model_image: __nim_perf_hub_env} }}"
__nim_perf_hub_env:
  NIM_MODEL_NAME: hf://{{ __nim_perf_model }}
  NIM_SERVED_MODEL_NAME: "{{ __nim_perf_model }}"
__nim_perf_env: "{{ __nim_perf_env_by_image[nim_perf_image] | default({}) | combine(nim_perf_env) }}"
