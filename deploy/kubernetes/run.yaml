# Submits a model to the nodes of nodes.yaml, and logs the result. For your own, use -e or mount a ConfigMap.
#
#   kubectl apply -f deploy/kubernetes/run.yaml && kubectl logs -f job/settle-run
apiVersion: batch/v1
kind: Job
metadata:
  name: settle-run
spec:
  podFailurePolicy:
    rules:
      - action: FailJob # a mistake in the model, or a result short of its target: trying again would not help
        onExitCodes: {operator: In, values: [2, 3]}
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: settle
          image: settle
          imagePullPolicy: IfNotPresent
          args: ["run", "buffon", "--within", "1e-5", "--seed", "1", "--json", "--workers", "0", "--join", "settle:7946", "--key-file", "/key/key"]
          resources:
            limits: {cpu: "1", memory: 1Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: key, mountPath: /key, readOnly: true}
      volumes:
        - name: key
          secret: {secretName: settle-key, defaultMode: 0440}
