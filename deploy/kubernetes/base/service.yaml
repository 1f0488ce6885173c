apiVersion: v1
kind: Service
metadata:
  name: wordtide
spec:
  selector: {app.kubernetes.io/name: wordtide}
  # The overview says why a pod is not ready, so it must stay within reach.
  publishNotReadyAddresses: true
  ports:
    - {name: http, port: 9464, targetPort: http}
