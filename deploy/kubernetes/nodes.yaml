# A standing cluster. First make its key, and put the image's name here and in run.yaml:
#
#   kubectl create secret generic settle-key --from-literal=key="$(openssl rand -hex 32)"
#   kubectl apply -f deploy/kubernetes/nodes.yaml
#   kubectl port-forward deployment/settle-node 8080    # for the live page
apiVersion: v1
kind: Service
metadata:
  name: settle
spec:
  clusterIP: None # the name resolves to every pod
  selector:
    app: settle-node
  ports:
    - {name: tcp, port: 7946, protocol: TCP}
    - {name: udp, port: 7946, protocol: UDP}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: settle-node
spec:
  replicas: 4
  # Jobs live in the nodes' memory, so a new pod gets time to take them over.
  minReadySeconds: 10
  selector:
    matchLabels:
      app: settle-node
  template:
    metadata:
      labels:
        app: settle-node
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "8080"
        prometheus.io/path: /metrics
    spec:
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
          args: ["node", "--listen", "[$(POD_IP)]:7946", "--join", "settle:7946", "--key-file", "/key/key", "--web", "0.0.0.0:8080"]
          env:
            - name: POD_IP
              valueFrom:
                fieldRef: {fieldPath: status.podIP}
          ports:
            - {containerPort: 7946, protocol: TCP}
            - {containerPort: 7946, protocol: UDP}
            - {name: web, containerPort: 8080, protocol: TCP}
          readinessProbe:
            httpGet: {path: /healthz, port: web}
          livenessProbe:
            httpGet: {path: /healthz, port: web}
            timeoutSeconds: 5
            failureThreshold: 6
          resources:
            limits: {cpu: "4", memory: 2Gi} # there is a worker for each core of the limit
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: key, mountPath: /key, readOnly: true}
      volumes:
        - name: key
          secret: {secretName: settle-key, defaultMode: 0440}
---
# The page and the metrics show jobs' estimates and ask for no key, so only Prometheus's namespace may reach them.
# Probes and port forwarding come from the pod's own machine, which no policy blocks.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: settle-node
spec:
  podSelector:
    matchLabels:
      app: settle-node
  policyTypes: [Ingress]
  ingress:
    - ports:
        - {port: 7946, protocol: TCP}
        - {port: 7946, protocol: UDP}
    - from:
        - namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: monitoring
      ports:
        - {port: 8080, protocol: TCP}
