from util import greeting

print(greeting.TEXT)
