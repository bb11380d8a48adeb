# One machine:  WORDPRIOR_API_KEY=... docker compose up
# A cluster:    WORDPRIOR_API_KEY=... docker compose --profile cluster up replica worker
# Only the servers publish a port. The database, bucket and scheduler trust the private network.

x-image: &image
  build: .
  image: wordprior
  pull_policy: build
  init: true
  restart: unless-stopped
  stop_grace_period: 30s

x-bucket-access: &bucket-access
  AWS_ACCESS_KEY_ID: wordprior
  AWS_SECRET_ACCESS_KEY: ${WORDPRIOR_API_KEY:?choose a long random key}

x-member: &member
  <<: *image
  profiles: [cluster]
  networks: [private]
  environment:
    WORDPRIOR_API_KEY: ${WORDPRIOR_API_KEY:?choose a long random key}
    WORDPRIOR_DATABASE_URL: postgresql://wordprior@database/wordprior
    WORDPRIOR_STORAGE_URL: s3://wordprior
    WORDPRIOR_DASK_SCHEDULER: tcp://scheduler:8786
    AWS_ENDPOINT_URL: http://bucket:8333
    <<: *bucket-access
  depends_on:
    database: { condition: service_healthy }
    bucket: { condition: service_healthy }
    scheduler: { condition: service_started }

services:
  wordprior:
    <<: *image
    environment:
      WORDPRIOR_API_KEY: ${WORDPRIOR_API_KEY:?choose a long random key}
      WORDPRIOR_DEMO: ${WORDPRIOR_DEMO:-false}
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["data:/data"]

  replica:
    <<: *member
    networks: [private, default]
    deploy: { replicas: 2 }
    ports: ["127.0.0.1:8001-8002:8000"]

  worker:
    <<: *member
    command: [wordprior, worker]
    deploy: { replicas: 2 }
    healthcheck: { disable: true }

  scheduler:
    <<: *image
    profiles: [cluster]
    networks: [private]
    command: [dask, scheduler, --no-dashboard]
    healthcheck: { disable: true }

  database:
    image: postgres:17
    profiles: [cluster]
    networks: [private]
    restart: unless-stopped
    environment:
      POSTGRES_USER: wordprior
      POSTGRES_HOST_AUTH_METHOD: trust
    volumes: ["database:/var/lib/postgresql/data"]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, wordprior]
      interval: 2s
      retries: 30

  bucket:
    image: chrislusf/seaweedfs:4.18
    profiles: [cluster]
    networks: [private]
    restart: unless-stopped
    command: [server, -s3, -dir=/data, -ip=bucket, -ip.bind=0.0.0.0, -master.volumeSizeLimitMB=1024, -volume.max=0]
    environment: *bucket-access
    volumes: ["bucket:/data"]
    healthcheck:
      # Makes the bucket if it is missing, then checks that it is there.
      test:
        - CMD-SHELL
        - >-
          echo s3.bucket.list | weed shell -master=bucket:9333 | grep -q wordprior
          || { echo s3.bucket.create -name wordprior | weed shell -master=bucket:9333; exit 1; }
      interval: 5s
      retries: 30

networks:
  private: { internal: true }

volumes:
  data:
  database:
  bucket:
