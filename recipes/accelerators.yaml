---
# The words that a node's GPU product label may hold for each accelerator. One that is not listed goes by its own name.
a100: {products: [A100]}
h100: {products: [H100]}
h200: {products: [H200]}
b200: {products: [B200]}
gb200: {products: [GB200]}
l40s: {products: [L40S]}
rtx-pro-6000: {products: [RTX-PRO-6000]}
