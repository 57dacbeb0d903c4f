# The deploy step sets these two.
image: ""
commit: ""

replicas: 2
