apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels:
      app: {{ .Release.Name }}
  template:
    metadata:
      labels:
        app: {{ .Release.Name }}
    spec:
      containers:
        - name: {{ .Release.Name }}
          image: {{ required "the deploy step sets `image`" .Values.image | quote }}
          env:
            # The service reports this at /version, where the identity probe reads it.
            - name: COMMIT
              value: {{ .Values.commit | quote }}
