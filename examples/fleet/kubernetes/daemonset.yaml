# Checks each node's idle GPUs every 15 minutes, for the node exporter's textfile collector.
# It asks for no nvidia.com/gpu, which would take one from the jobs. The NVIDIA runtime shows it all of them instead.
apiVersion: apps/v1
kind: DaemonSet
metadata:
  name: dispatchprobe
spec:
  selector:
    matchLabels:
      app: dispatchprobe
  template:
    metadata:
      labels:
        app: dispatchprobe
    spec:
      runtimeClassName: nvidia
      hostPID: true # or NVML may hide other pods' processes
      nodeSelector:
        nvidia.com/gpu.present: "true"
      tolerations:
        - key: nvidia.com/gpu
          operator: Exists
          effect: NoSchedule
      containers:
        - name: dispatchprobe
          image: dispatchprobe # built from the Containerfile; name your own registry
          command:
            - sh
            - -c
            - |
              trap 'exit 0' TERM
              while :; do
                dispatchprobe check --node "$NODE_NAME" --if-busy skip --format prometheus -o "$METRICS_FILE"
                sleep 900 &
                wait
              done
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
            - name: METRICS_FILE
              value: /textfile/dispatchprobe.prom
            - name: NVIDIA_VISIBLE_DEVICES
              value: all
          securityContext:
            runAsUser: 0 # the collector's folder is root's
          resources:
            requests:
              cpu: 100m # no CPU limit: a quota would slow the launches that it times
              memory: 512Mi
          volumeMounts:
            - name: textfile
              mountPath: /textfile
      volumes:
        - name: textfile
          hostPath:
            path: /var/lib/node_exporter/textfile_collector
            type: DirectoryOrCreate
