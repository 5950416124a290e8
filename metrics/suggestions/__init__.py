"""Every open question gets a suggestion, learnt from people's answers as docs/finish.md says.

facts       what each image tells the model, as tables of numbers
features    the terms of the model, and their starting weights
logit       a multinomial logit with a Gaussian prior
model       fitting it to the answers
forecast    each question's suggestion and chance, and the order of asking
"""
