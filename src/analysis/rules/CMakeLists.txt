# A library of its own, so that editing a rule does not compile the rest of the analysis again.
dispatchprobe_component(rules LINK dispatchprobe_analysis)
