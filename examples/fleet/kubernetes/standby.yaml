# Puts a server in standby, with no change to its image. To diagnose it later:
#   kubectl exec deploy/serving -- /opt/dispatchprobe/bin/dispatchprobe capture 1
apiVersion: apps/v1
kind: Deployment
metadata:
  name: serving
spec:
  selector:
    matchLabels:
      app: serving
  template:
    metadata:
      labels:
        app: serving
    spec:
      initContainers:
        - name: dispatchprobe
          image: dispatchprobe # built from the Containerfile; name your own registry
          command: [cp, -R, /opt/dispatchprobe/bin, /opt/dispatchprobe/lib, /copy]
          volumeMounts:
            - name: dispatchprobe
              mountPath: /copy
      containers:
        - name: server
          image: your-serving-image # with a C library no older than that image's
          env:
            - name: CUDA_INJECTION64_PATH
              value: /opt/dispatchprobe/bin/libdispatchprobe_inject.so
            - name: NVTX_INJECTION64_PATH
              value: /opt/dispatchprobe/bin/libdispatchprobe_inject.so
          resources:
            limits:
              nvidia.com/gpu: 1
          volumeMounts:
            - name: dispatchprobe
              mountPath: /opt/dispatchprobe
              readOnly: true
      volumes:
        - name: dispatchprobe
          emptyDir: {}
