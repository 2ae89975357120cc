FROM python:3.11-slim

RUN useradd --create-home --uid 1000 oo && install -d -o oo /data

# The dependencies change less often than the code, so they get their own layer.
COPY requirements.txt /source/
RUN pip install --no-cache-dir -r /source/requirements.txt
COPY . /source/
RUN pip install --no-cache-dir --no-deps /source
# For the processor that builds the image. On another kind, a container compiles them as it starts.
RUN python -m oo_admin.kernels simulations.engine.loop policies.algorithms.catalog

USER oo
WORKDIR /data
ENV OO_HOME=/data PYTHONUNBUFFERED=1
EXPOSE 8000
ENTRYPOINT ["oo-admin"]
CMD ["up", "--host=0.0.0.0"]
