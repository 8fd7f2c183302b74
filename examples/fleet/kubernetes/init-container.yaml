# Checks the pod's own GPU before its main container starts. `kubectl describe pod` shows the verdict.
apiVersion: v1
kind: Pod
metadata:
  name: checked-training
spec:
  restartPolicy: Never
  initContainers:
    - name: dispatchprobe
      image: dispatchprobe # built from the Containerfile; name your own registry
      # The first lines of the text are the verdict. The log gets all of it.
      command:
        - sh
        - -c
        - |
          report=$(dispatchprobe check --node "$NODE_NAME" --if-busy wait 2>&1)
          status=$?
          printf '%s\n' "$report"
          printf '%s\n' "$report" | head -c 4096 >"$VERDICT_FILE"
          exit $status
      env:
        - name: NODE_NAME
          valueFrom:
            fieldRef:
              fieldPath: spec.nodeName
        - name: VERDICT_FILE
          value: /dev/termination-log
      resources:
        limits:
          nvidia.com/gpu: 1 # as many as the main container asks for, which then inherits them
  containers:
    - name: training
      image: your-training-image
      resources:
        limits:
          nvidia.com/gpu: 1
