FROM python:3.12-slim
COPY greeter.py /
ARG COMMIT
ENV COMMIT=$COMMIT
USER nobody
EXPOSE 8000
CMD ["python3", "/greeter.py"]
